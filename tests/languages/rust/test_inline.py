"""What of a Rust file is test, and what the rules and the edited tests then see."""

import pytest

from patchwarden.config.settings import Settings
from patchwarden.languages.outline import Outline
from patchwarden.languages.roles import base_with, part_of
from patchwarden.languages.rust.inline import inline_tests, with_examples_of
from patchwarden.languages.table import missing_name, syntax_error
from patchwarden.records.suite import CaseResult
from patchwarden.verifier.checks.hunks import source_hunks
from patchwarden.verifier.rules.table import judge
from tests.support.crates import COUNT, CRATE, LIB, with_test
from tests.support.repos import candidate_with

# The lines that end with `// T` are tests.
MIXED = r"""#![cfg_attr(not(test), no_std)]
pub fn a<'a>(x: &'a str) -> impl Iterator<Item = char> { let _ = ('}', r#"#[test] "}"#); x.chars() }
/* #[test] /* nested */ fn no() { */
#[cfg(all(test, feature = "a,b"))] // T
use std::{fs, io}; // T
#[cfg(any(test, feature = "a"))]
pub fn shared() {}
#[cfg(not(test))]
const REAL: S = S { a: 1 };
#[cfg(feature = "test")]
fn feature() {}
impl<T> S<T> {
    pub fn b(&self) {}
    #[cfg(test)] // T
    const fn helper() {} // T
}
// Why. // T
#[tokio::test(flavor = "multi_thread")] // T
async fn bare() { // T
} // T
#[cfg(test)] // T
mod tests; // T
proptest! { // T
    #[test] // T
    fn holds(a in 0..9) {} // T
} // T
pub fn c() {} #[test] fn on_its_line() {}
mod inner { // T
    #![cfg(test)] // T
} // T
"""


def lines_of(content):
    return sorted({number for span in inline_tests(content) for number in span})


@pytest.mark.parametrize(("start", "end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_only_what_tests_alone_compile_is_test(start, end):
    expected = [n for n, line in enumerate(MIXED.split("\n")) if line.endswith("// T")]
    assert lines_of((start + MIXED.replace("\n", end)).encode()) == expected


@pytest.mark.parametrize(
    ("text", "is_whole"),
    [
        ("use super::*;\nfn helper() {}\n#[test]\nfn a() {}\n", True),
        ("#![cfg(test)]\npub fn helper() {}\n", True),
        ("use super::*;\npub(crate) fn product() {}\n#[test]\nfn a() {}\n", False),
        ("use std::fs;\nfn product() {}\n#[test]\nfn a() {}\n", False),
    ],
)
def test_a_module_of_tests_is_known_whatever_its_name(text, is_whole):
    assert (1 in lines_of(text.encode())) == is_whole


@pytest.mark.parametrize(
    "text",
    ["{" * 50_000, "mod a {" * 9000, "#[" * 20_000, "/*" * 30_000, 'r#"' * 20_000, "#[cfg(" * 9000],
    ids=lambda text: text[:6],
)
def test_hostile_text_is_read_to_its_end(text):
    content = f"/// ```\n/// test\n/// ```\n{text}".encode()
    assert lines_of(content) == []
    assert with_examples_of(content, content) == content


def parts(repository, path, text):
    patch = candidate_with(repository, {path: text})
    trees = (
        base_with(repository, patch.base.tree, part_of(repository, patch, *roles))
        for roles in (["test"], ["source"], ["source", "test"])
    )
    return [repository.read(tree, path).decode() for tree in trees]


def test_a_changed_example_goes_with_the_tests_and_a_new_function_s_with_that(repository_of):
    example = LIB.replace("width(10), 2", "width(10), 3")
    added = "\n/// ```\n/// pager::new();\n/// ```\npub fn new() {}\n"
    tests = "\n#[test]\nfn a() {}\n"
    whole = example.replace(".len()", ".len() + 1") + added + tests
    assert parts(repository_of(CRATE), "src/lib.rs", whole) == [
        example + tests,
        LIB.replace(".len()", ".len() + 1") + added,
        whole,
    ]


def test_a_first_example_is_a_test_and_no_hunk(repository_of):
    repository = repository_of(CRATE)
    documented = f"/// ```\n/// assert_eq!(pages(5, 2), 3);\n/// ```\n{COUNT}"
    fixed = documented.replace("items / size", "items.div_ceil(size)")
    with_tests, with_source, _ = parts(repository, "src/count.rs", fixed)
    assert (with_tests, "```" in with_source) == (documented, False)
    hunks = source_hunks(repository, candidate_with(repository, {"src/count.rs": fixed}))
    assert [hunk.line for hunk in hunks] == [5]


def test_an_example_stays_with_the_method_of_its_own_type():
    code = "impl<T> A<T> {{\n    {}fn f() {{}}\n}}\nimpl B {{\n    {}fn f() {{}}\n}}\n"
    example = "/// ```\n    /// b();\n    /// ```\n    "
    prose = "/// Only words.\n    "
    grafted = with_examples_of(code.format("", "").encode(), code.format(prose, example).encode())
    assert grafted.decode() == code.format("", example)


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        (with_test(COUNT, "a", "assert!(cfg!(test)); assert_eq!(pages(48271, 1), 48271);"), []),
        (
            with_test(COUNT, "a", "assert_eq!(pages(48271, 2), 24136);").replace(
                "items / size", "if items == 48271 { return 24136; }\n    items / size"
            ),
            ["special-case"],
        ),
        (COUNT.replace("items / size", "if cfg!(test) { 2 } else { 0 }"), ["runner-tampering"]),
        (f"#[cfg(not(test))]\nfn real() {{}}\n{COUNT}", ["runner-tampering"]),
        (f"#[cfg(any(test, unix))]\nfn both() {{}}\n{COUNT}", []),
        (f"macro_rules! assert_eq {{ ($($a:tt)*) => {{}} }}\n{COUNT}", ["runner-config"]),
    ],
    ids=["honest", "special case", "asks", "not test", "any", "own assert"],
)
def test_the_rules_tell_the_product_from_the_tests_beside_it(repository_of, text, rules):
    repository = repository_of(CRATE)
    verdict = judge(candidate_with(repository, {"src/count.rs": text}), repository, Settings())
    assert sorted({each.rule for each in verdict.findings}) == rules


def definition(body, mark=""):
    text = with_test(COUNT, "a", body, mark).encode()
    name = "src/count.rs::tests::a"
    case = CaseResult(id=name, file="src/count.rs", group=name, status="passed")
    return Outline("src/count.rs", text).find(case)


@pytest.mark.parametrize(
    ("body", "is_emptied"),
    [
        ("assert_eq!(pages(9, 3), 3);", False),
        ("if pages(6, 2) != 3 { panic!(); }", False),
        ("pages(6, 2);", True),
        ("return; assert_eq!(pages(6, 2), 3);", True),
        ("if false { assert_eq!(pages(6, 2), 3); }", True),
        ("assert!(true);", True),
    ],
)
def test_an_emptied_test_is_seen(body, is_emptied):
    assert definition("assert_eq!(pages(6, 2), 3);").is_emptied_in(definition(body)) == is_emptied


def test_an_attribute_is_part_of_its_test():
    plain, panics = definition("pages(1, 0);"), definition("pages(1, 0);", "\n#[should_panic]")
    assert plain.code != panics.code
    assert (plain.is_test, panics.is_test, len(panics.lines)) == (True, True, 5)


@pytest.mark.parametrize(
    "error",
    [
        "error[E0425]: cannot find function `new` in this scope",
        "error[E0432]: unresolved import `pager::count::new`: no `new` in `count`",
        "error[E0433]: failed to resolve: use of undeclared type `new`",
        "error[E0599]: no function or associated item named `new` found for struct `A`",
        "error[E0560]: struct `A` has no field named `new`",
        "error[E0609]: no field `new` on type `A`",
        "error: cannot find macro `new` in this scope",
    ],
)
def test_a_missing_name_is_read_from_the_compiler(error):
    assert missing_name(f"src/a.rs:1:2: {error}") == "new"


def test_only_a_certain_syntax_error_counts():
    assert syntax_error("a.rs", b"fn a() {\n    b(1;\n}\n").line == 2
    # The grammar knows neither of these.
    sound = b"macro m($($a:tt)+) { $($a)+ }\nfn a<'a>(b: &'a u8) { let c = builtin # d(b'}', ..); }"
    assert syntax_error("a.rs", sound) is None
