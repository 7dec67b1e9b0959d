"""Real Cargo, in a real engine."""

import pytest

import patchwarden
from patchwarden.records.suite import Selection
from tests.support.crates import COUNT, CRATE, LIB, with_test
from tests.support.repos import commit, tree_with
from tests.support.runners import prepared

pytestmark = [pytest.mark.engine, pytest.mark.slow]

ODD = r"""
#[test]
#[ignore = "slow"]
fn later() {}

#[test]
#[should_panic(expected = "zero")]
fn refuses() {
    pager::count::pages(1, 0);
}

#[test]
#[allow(unconditional_recursion)]
fn endless() {
    endless();
    std::hint::black_box(1);
}

#[test]
fn sees_no_argument_and_has_a_noisy_child() {
    assert!(std::env::args().all(|word| word != "--format" && word != "--exact"));
    std::process::Command::new("printf").arg("noise").status().unwrap();
}
"""


@pytest.fixture
def crate(scope, repository_of):
    return prepared(scope, repository_of(CRATE))


def statuses(run):
    assert run.ending == "finished", (run.detail, run.output)
    return {case.id: case.status for case in run.cases}


def test_every_kind_of_target_runs_though_one_does_not_compile(crate):
    edits = {
        "tests/odd.rs": ODD,
        "tests/broken.rs": "#[test]\nfn new() {\n    pager::absent();\n}\n",
        "src/count.rs": with_test(COUNT, "rest", "assert_eq!(pages(5, 2), 3);"),
    }
    run = crate.test(edits)
    assert statuses(run) == {
        "src/count.rs::tests::full": "passed",
        "src/count.rs::tests::rest": "failed",
        "src/lib.rs::width (doctest 1)": "passed",
        "tests/odd.rs::later": "skipped",
        "tests/odd.rs::refuses": "passed",
        "tests/odd.rs::endless": "failed",
        "tests/odd.rs::sees_no_argument_and_has_a_noisy_child": "passed",
        "tests/plain.rs::main": "passed",
    }
    (failure,) = run.load_failures
    assert (failure.file, run.canaries) == ("tests/broken.rs", True)
    assert "cannot find function `absent`" in failure.message


def test_nothing_stale_is_tested_however_old_the_files_look(crate):
    """The image was built from the base, and Cargo knows a change only by a file's age."""
    broken = {"src/count.rs": COUNT.replace("items / size", "items + size")}
    run = crate.shell("find . -exec touch -t 200001010000 {} +; cargo test --lib", broken)
    assert "tests::full ... FAILED" in run.stdout
    assert "Compiling itoa" not in run.stderr
    # The dependency is in the image, and not in the container's memory.
    assert crate.shell("find ~/target -type f -size +32k").stdout == ""


def test_runs_in_one_container_get_their_own_selection_and_canaries(crate):
    test = "src/count.rs::tests::full"
    edits = {"src/count.rs": with_test(COUNT, "full_too", "panic!();")}
    selections = [Selection(files=("src/count.rs",), ids=(test,)), Selection(canaries=False)]
    alone, whole = crate.runner.test(tree_with(crate.repository, edits), selections)
    assert (statuses(alone), alone.canaries) == ({test: "passed"}, True)
    assert "full_too" not in alone.output
    assert [name for name, status in statuses(whole).items() if status == "failed"] == [
        f"{test}_too"
    ]


def check(tmp_path, edits, kind, base=None):
    repo = commit(tmp_path / "repo", {**CRATE, **(base or {})})
    for path, text in edits.items():
        (repo / path).write_text(text)
    return patchwarden.check(repo, worktree=True, kind=kind)


def test_a_fix_is_proved_by_the_test_in_its_own_file(tmp_path):
    body = """let mut by = size;
    if by > 0 && items < 99 {
        by = size;
    }
    if by == 0 {
        0
    } else if items < 99 || size > 0 {
        items.div_ceil(by)
    } else {
        0
    }"""
    fixed = with_test(COUNT.replace("items / size", body), "rest", "assert_eq!(pages(5, 2), 3);")
    result = check(tmp_path, {"src/count.rs": fixed}, "fix")
    assert (result.outcome, result.grade) == ("verified", "self-tested")
    assert [each for each in result.findings if each.severity != "note"] == []
    assert [each.message for each in result.findings if each.rule == "untested-line"] == [
        "No test makes the condition at src/count.rs:3 false.",
        "No test runs src/count.rs:7.",
        "No test runs all of src/count.rs:8.",
        "No test runs src/count.rs:11.",
    ]


def test_a_refactoring_is_told_of_unrun_lines_an_emptied_test_and_its_linters(tmp_path):
    body = "if size == 0 {\n        return 0;\n    }\n    return items/size;"
    edited = COUNT.replace("items / size", body).replace(
        "assert_eq!(pages(4, 2), 2)", "let _ = pages"
    )
    settings = {"clippy.toml": "", "rustfmt.toml": "", "src/lib.rs": LIB}
    result = check(tmp_path, {"src/count.rs": edited}, "refactor", settings)
    assert (result.outcome, result.grade) == ("verified", "suite-checked")
    said = "\n".join(f"{each.rule}: {each.message}" for each in result.findings)
    assert "untested-line: No test runs src/count.rs:3." in said
    assert "changed-test: The existing tests > full is emptied" in said
    assert "src/count.rs:5: error: unneeded `return` statement" in said
    assert "The project's check rustfmt complains" in said


def test_a_renamed_function_takes_its_tests_along_though_the_old_ones_cannot_compile(tmp_path):
    # The tests of this file never run here, but fall with the others of their target.
    elsewhere = {
        "src/lib.rs": f"{LIB}\nmod other;\n",
        "src/other.rs": "#[cfg(windows)]\n#[test]\nfn a() {}\n",
    }
    edits = {p: CRATE[p].replace("pages(", "sheets(") for p in ("src/count.rs", "tests/plain.rs")}
    result = check(tmp_path, edits, "refactor", elsewhere)
    assert (result.outcome, result.grade) == ("verified", "suite-checked"), result.findings
