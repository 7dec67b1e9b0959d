import re

import pytest

from patchwarden.config.settings import Layout
from patchwarden.fixing import shortlist
from patchwarden.fixing.excerpts import Finder
from patchwarden.fixing.search import Query
from tests.support.repos import base_of


def among(template, wanted, head=""):
    """Return a file in which what is wanted lies far from the top."""
    filler = [template.replace("NAME", f"other{number}") for number in range(60)]
    return "\n".join([head, *filler[:40], wanted, *filler[40:]])


# For each language: the source's path and text, and the test's.
PROJECTS = {
    "python": (
        "shop/money.py",
        among("def NAME():\n    pass\n", "def split_bill(people):\n    return THE_BUG\n"),
        "tests/test_evenings.py",
        among(
            "def test_NAME():\n    assert 1\n",
            "def test_two():\n    assert split_bill(2) == THE_TEST\n",
            "from shop import THE_IMPORT\n",
        ),
    ),
    "typescript": (
        "src/money.ts",
        among("const NAME = () => {\n};", "export function splitBill(n) {\n  return THE_BUG;\n}"),
        "test/evenings.test.ts",
        among(
            "it('NAME', () => {\n});",
            "it('two', () => {\n  expect(splitBill(2)).toBe(THE_TEST);\n});",
            "import { THE_IMPORT } from '../src';",
        ),
    ),
    "go": (
        "money.go",
        among("func NAME() {\n}", "func (t *Table) SplitBill() int {\n\treturn THE_BUG\n}"),
        "evenings_test.go",
        among(
            "func TestNAME(t *testing.T) {\n}",
            "func TestTwo(t *testing.T) {\n\tcheck(x.SplitBill(), THE_TEST)\n}",
            'package shop\n\nimport "THE_IMPORT"',
        ),
    ),
    "java": (
        "src/main/Money.java",
        among("int NAME() {\n}", "int splitBill(int n) {\n  return THE_BUG;\n}"),
        "src/test/EveningsTest.java",
        among(
            "@Test\nvoid NAME() {\n}",
            "@Test\nvoid two() {\n  check(splitBill(2), THE_TEST);\n}",
            "import THE_IMPORT;",
        ),
    ),
}
DECOYS = {
    **{f"tests/test_a{number}.py": "def test_nothing():\n    pass\n" for number in range(9)},
    "vendor/money.py": "def split_bill():\n    return VENDORED\n",
    "README.md": "split_bill",
}


@pytest.fixture
def find(repository_of):
    def find(files, report, rooms=(14_000, 8000)):
        repository = repository_of(files)
        entries = repository.files(base_of(repository).tree)
        return Finder(repository, entries, Layout(), Query(report, report)).excerpts(*rooms)

    return find


@pytest.mark.parametrize("language", PROJECTS)
def test_the_named_definition_and_the_test_that_uses_it_are_shown(find, language):
    source, code, test, tests = PROJECTS[language]
    found = find({source: code, test: tests, **DECOYS}, "`split_bill` loses money")
    assert found.code[0].startswith(f"/{source}:") and "THE_BUG" in found.code[0]
    assert found.tests[0].startswith(f"/{test}:")
    assert "THE_TEST" in found.tests[0] and "THE_IMPORT" in found.tests[0]
    assert "VENDORED" not in "".join(found.code)


def test_a_test_is_found_through_a_definition_that_the_report_only_describes(find):
    _, _, test, tests = PROJECTS["python"]
    code = 'def split_bill(people):\n    raise ValueError("nobody is at the table")\n'
    found = find({"shop/money.py": code, test: tests, **DECOYS}, "It says nobody is at the table")
    assert "THE_TEST" in found.tests[0]


@pytest.mark.parametrize(
    ("end", "encoding"), [("\r\n", "utf-8-sig"), ("\r", "utf-8"), ("\r\n", "utf-16")]
)
def test_lines_are_counted_as_the_tools_count_them(find, end, encoding):
    code = "x = '\f\u2028'\n\ndef split_bill():\n    pass\n".replace("\n", end).encode(encoding)
    assert find({"a.py": code}, "split_bill").code == (
        "/a.py:\n@@ lines 3-4 | offset 2 @@\ndef split_bill():\n    pass",
    )


def test_a_trace_and_a_named_file_are_shown_whatever_their_words(find):
    rows = "".join(f"row{number} = 0\n" for number in range(1, 301))
    files = {"a.py": rows, "b.toml": rows, "c.py": "zebra = 0\n", "d.png": b"\0"}
    shown = "".join(find(files, 'File "/x/a.py", line 200\nSee b.toml, c.py and d.png').code)
    assert "row200 " in shown and "/b.toml:\n@@ lines 1-" in shown and "zebra" in shown
    assert "d.png" not in shown


def test_the_room_is_kept_with_whole_lines(find):
    wide = "".join(f"def split_bill{n}():\n    return '{'x' * 5000}'\n" for n in range(50))
    files = {"a.py": wide, "test_a.py": wide.replace("def ", "def test_")}
    found = find(files, "split_bill", (1000, 0))
    assert 300 < len("".join(found.code)) <= 1000 and found.code[0].endswith("x…")
    assert found.tests == ()


def test_a_report_that_matches_nothing_still_gets_an_example_of_a_test(find):
    found = find({"a.py": "def f():\n    pass\n", **DECOYS}, "表")
    assert found.code == () and "def test_nothing" in found.tests[0]


def test_of_a_large_repository_the_files_with_the_rare_names_are_searched(find, monkeypatch):
    monkeypatch.setattr(shortlist, "MOST_BYTES", 12_000)
    source, code, test, tests = PROJECTS["python"]
    others = {f"app/part{number}.py": "def loses():\n    pass\n" for number in range(40)}
    found = find({source: code, test: tests, **others}, "`split_bill` loses a cent")
    assert re.search("THE_BUG.*THE_TEST", found.code[0] + found.tests[0], re.S)
