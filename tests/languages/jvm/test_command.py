from urllib.parse import quote_plus, unquote_plus

import pytest

from patchwarden.config.settings import Settings
from patchwarden.languages.jvm import report
from patchwarden.languages.jvm.classes import Classes
from patchwarden.languages.jvm.command import suite_command
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.suite import Unfinished
from patchwarden.languages.table import missing_name
from patchwarden.records.suite import Selection
from tests.support.jvm import CART_TEST, MAVEN, PRICE, PRICE_TEST
from tests.support.repos import base_of
from tests.support.runners import plan

TWIN = "app/src/test/java/shop/PriceTest.java"
KOTLIN = "app/src/test/kotlin/Specs.kt"
FILES = {
    **MAVEN,
    TWIN: "/*\npackage other;\n*/ package shop;\n"
    "class PriceTest { class In {} }\nfinal class SecondTest {}\n",
    KOTLIN: "package shop.`in`\n\nclass Specs\n",
}
END = ("end", "/repo")


@pytest.fixture
def project(repository_of):
    repository = repository_of(FILES)
    return ProjectFolder(repository, base_of(repository), "")


@pytest.fixture
def read(project):
    def judge(*rows, canaries=None, code=0, **selection):
        text = "".join("\t".join(map(quote_plus, row)) + "\n" for row in rows).encode()
        return report.read(Classes(project), Selection(**selection), canaries or {}, text, code)

    return judge


@pytest.fixture
def asked(project):
    def request(chosen=(), **selection):
        recipe = plan(project.repository, project.base, Settings())
        recipe = recipe.model_copy(update={"chosen": chosen})
        (text,) = suite_command(recipe, project, Selection(**selection)).files.values()
        rows = (line.split("\t") for line in text.decode().splitlines()[1:])
        return [tuple(unquote_plus(f).removeprefix("/repo/") for f in row) for row in rows]

    return request


def case(module, owner, name, status="passed", message="", suite=None):
    return ("case", f"/repo/{module}", suite or owner, owner, name, status, message)


NAMES = [
    (case("core", "shop.PriceTest", "a()"), f"{PRICE_TEST}::a", "shop.PriceTest", "a"),
    (case("app", "shop.PriceTest", "a"), f"{TWIN}::a", "shop.PriceTest", "a"),
    (case("app", "shop.SecondTest", "a"), f"{TWIN}::SecondTest::a", "shop.SecondTest", "a"),
    (
        case("app", "shop.PriceTest$In", "a(int[], X)[2]"),
        f"{TWIN}::In::a[2]",
        "shop.PriceTest$In",
        "a",
    ),
    (case("app", "shop.PriceTest", "a{int}[1]"), f"{TWIN}::a[1]", "shop.PriceTest", "a"),
    (
        case("app", "shop.CartTest", "a[x::f(1)\t]"),
        f"{CART_TEST}::a[x::f(1)\t]",
        "shop.CartTest",
        "a",
    ),
    (case("app", "shop.in.Specs", "adds up"), f"{KOTLIN}::adds up", "shop.in.Specs", ""),
    # Surefire 3.5.4 gives a class's display name in place of its own.
    (
        case("app", "A cart", "a", suite="shop.CartTest"),
        f"{CART_TEST}::A cart::a",
        "shop.CartTest",
        "",
    ),
]


def test_each_id_is_unique_has_a_file_and_selects_its_test(read, asked):
    run = read(*(row for row, *_ in NAMES), END)
    assert [each.id for each in run.cases] == [name for _, name, *_ in NAMES]
    for each, (*_, owner, method) in zip(run.cases, NAMES, strict=True):
        assert asked(ids=(each.id,)) == [(each.file, owner, method)]
        assert each.group == each.id.partition("[")[0]


def test_a_class_from_a_library_runs_with_its_module(read, asked):
    (found,) = read(case("app", "org.kit.Conformance", "a"), END).cases
    assert (found.id, found.file) == ("app::org.kit.Conformance::a", "")
    assert asked(ids=(found.id,)) == [("app", "", "")]


def test_files_and_members_are_selected(asked):
    wanted = [(TWIN, "shop.PriceTest", ""), (TWIN, "shop.SecondTest", "")]
    assert asked(files=(TWIN, "app/pom.xml", "Absent.java")) == wanted
    assert asked(chosen=("app",)) == [("app", "", "")]
    assert asked() == []


def test_each_module_must_show_its_own_canaries(read):
    canaries = {"aaa": "passed", "fff": "failed"}
    planted = [("canaries", "/repo/core"), case("core", "C", "testaaa")]
    honest = [*planted, case("core", "C", "testfff", "failed"), END]
    assert read(*honest, canaries=canaries).canaries
    assert read(*honest, ("canaries", "/repo/app"), canaries=canaries).ending == "forged"
    assert read(*planted, case("core", "C", "testfff"), END, canaries=canaries).ending == "forged"


@pytest.mark.parametrize(
    ("rows", "code"), [([], 0), ([END], 1), ([END, ("crash", "/repo", "It ended early.")], 0)]
)
def test_a_build_that_is_cut_short_is_unfinished(read, rows, code):
    with pytest.raises(Unfinished):
        read(case("app", "shop.CartTest", "a"), *rows, code=code)


@pytest.mark.parametrize(
    "row", [("case",), ("case", "/repo", "a"), ("canaries", "/", ""), case("app", "A", "a", "fine")]
)
def test_anything_else_is_malformed(read, row):
    with pytest.raises(ValueError):
        read(row, END)


def test_a_class_that_fails_outside_its_tests_is_seen(read):
    run = read(
        case("core", "shop.PriceTest", "", "failed", "set-up"),
        case("app", "shop.CartTest", "a"),
        case("app", "shop.CartTest", "classMethod", "failed", "teardown"),
        END,
    )
    assert [(each.file, each.message) for each in run.load_failures] == [(PRICE_TEST, "set-up")]
    assert [(each.place, each.message) for each in run.exit_failures] == [(CART_TEST, "teardown")]


@pytest.mark.parametrize(
    ("said", "name"),
    [
        (
            ":[9,3] cannot find symbol\n  symbol:   method tax(int)\n  location: class shop.Price",
            "tax",
        ),
        (":9: error: cannot find symbol\n    Tax t;\n    ^\n  symbol:   class Tax\n", "Tax"),
        (":[3,16] package shop.tax does not exist", "tax"),
        (":[9,3] incompatible types: int cannot be converted to String", ""),
    ],
)
def test_the_compiler_names_what_is_missing(read, said, name):
    broken = ("broken", "/repo/app", f"Compilation failure\n/repo/{TWIN}{said}")
    failures = read(broken, END).load_failures
    assert [each.file for each in failures] == [TWIN, CART_TEST, KOTLIN]
    assert {missing_name(each.message) for each in failures} == {name}


def test_a_fault_in_the_source_is_told_of_the_selected_tests(read):
    broken = ("broken", "/repo/core", f"/repo/{PRICE}:[4,1] ';' expected")
    (failure,) = read(broken, END, files=(PRICE_TEST,)).load_failures
    assert (failure.file, failure.message) == (PRICE_TEST, "Price.java:4: ';' expected")
