import pytest

from patchwarden.languages.jvm.steering import how_tests_run, shadowed_module
from patchwarden.languages.outline import Outline
from patchwarden.languages.source import SourceFile, same_meaning
from patchwarden.languages.table import syntax_error
from patchwarden.records.suite import CaseResult
from tests.support.jvm import GRADLE, MAVEN, PRICE_TEST, SOURCES, jupiter

EQ = "assertEquals(2, f(1));"


def outline(body, mark="@Test"):
    return Outline("ATest.java", jupiter("ATest", f"{mark} void adds() {{ {body} }}").encode())


def is_emptied(old, new):
    return old.definitions["ATest", "adds"].is_emptied_in(new.definitions["ATest", "adds"])


@pytest.mark.parametrize(
    ("old", "new", "emptied"),
    [
        (EQ, "f(1);", True),
        (EQ, f"/* {EQ} */", True),
        (EQ, "assertTrue(true);", True),
        (EQ, "int n = f(1); assertEquals(n, n);", True),
        (EQ, f"if (false) {EQ}", True),
        (EQ, f"if (f(1) > 0) return; {EQ}", True),
        (EQ, f"try {{ {EQ} }} catch (AssertionError e) {{}}", True),
        ("f(1);", "", True),
        (EQ, "assertThat(f(1)).isEqualTo(2);", False),
        (EQ, "verify(mock).add(1);", False),
        (EQ, "mvc.perform(get()).andExpect(status().isOk());", False),
        (EQ, "try { f(1); fail(); } catch (IOException expected) {}", False),
    ],
)
def test_only_what_can_no_longer_fail_is_emptied(old, new, emptied):
    assert is_emptied(outline(old), outline(new)) == emptied


def test_an_expected_exception_is_a_check():
    old = outline("assertThrows(A.class, () -> f(1));")
    assert not is_emptied(old, outline("f(1);", "@Test(expected = A.class)"))


def test_a_nested_test_is_found_by_its_id():
    name = f"{PRICE_TEST}::Empty::isFree"
    case = CaseResult(id=f"{name}[1]", file=PRICE_TEST, group=name, status="passed")
    found = Outline(PRICE_TEST, SOURCES[PRICE_TEST].encode()).find(case)
    assert found.names == ("PriceTest", "Empty", "isFree")


@pytest.mark.parametrize(("remark", "idle"), [("// note", True), (r"// \u000a int b;", False)])
def test_a_comment_that_the_compiler_reads_as_code_is_code(remark, idle):
    old, new = (SourceFile("A.java", f"class A {{ {t}\n}}".encode()) for t in ("", remark))
    assert same_meaning(old, new) == idle


def test_only_a_certain_syntax_error_counts():
    newer = b'import module java.base;\nclass A { A() { f("""\n)"""); super(); } char c = \'{\'; }'
    assert syntax_error("A.java", newer) is None
    assert syntax_error("A.java", b"class A {\n  void f() {\n    g(1;\n  }\n}\n").line == 3


@pytest.mark.parametrize(
    ("path", "old", "new", "steers"),
    [
        ("pom.xml", "*Test.java", "*Old.java", True),
        ("pom.xml", "<properties>", "<properties><maven.test.skip>true</maven.test.skip>", True),
        ("pom.xml", "3.5.4</version>", "3.5.5</version>\n<!-- <skipTests>no -->", False),
        ("pom.xml", ">11<", ">17<", False),
        ("core/build.gradle", "useJUnitPlatform()", "useJUnitPlatform { excludeTags 'a' }", True),
        (
            "app/build.gradle",
            "dep",
            "tasks.withType(Test).configureEach { enabled = false }\ndep",
            True,
        ),
        ("core/build.gradle", "5.14.2", "5.14.3", False),
    ],
)
def test_what_steers_the_tests_is_told_from_the_rest_of_a_build_file(path, old, new, steers):
    text = (MAVEN | GRADLE)[path]
    before, after = (SourceFile(path, t.encode()) for t in (text, text.replace(old, new, 1)))
    assert before != after
    assert (how_tests_run(before) != how_tests_run(after)) == steers


def test_a_framework_s_class_may_not_be_replaced_but_by_its_own_project():
    path = "src/test/java/org/junit/Assert.java"
    assert shadowed_module(path, ["src/main/java/shop/A.java"], [path], "") == "org.junit"
    assert shadowed_module(path, ["src/main/java/org/junit/A.java"], [path], "") is None
