"""From a selection to Cargo's commands, and from the harness's output to results."""

import re

import pytest

from patchwarden.config.environment import EnvironmentSettings
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.rust import RUST
from patchwarden.languages.rust.libtest import results
from patchwarden.languages.suite import Unfinished
from patchwarden.records.suite import Selection
from tests.support.repos import base_of, tree_with

TEST = "#[test]\nfn a() {}\n"
FILES = {
    "Cargo.toml": '[package]\nname = "p"\nedition = "2021"\n',
    "src/lib.rs": """mod a;
mod outer { mod b; }
cfg_if! { if #[cfg(windows)] { #[path = "windows.rs"] mod os; }
    else { #[path = "unix.rs"] mod os; } }
""",
    "src/a.rs": "/// ```\n/// ```\npub struct S<T>(T);\n#[cfg(test)]\nmod tests;\n",
    "src/a/tests.rs": "#[rstest]\nfn rows() {}\n",
    "src/outer/b/mod.rs": TEST,
    "src/windows.rs": TEST,
    "src/unix.rs": TEST,
    "tests/api.rs": TEST,
}


@pytest.fixture
def suite_of(repository_of):
    def make(edits=None, args=(), files_of=FILES, chosen=(), **selection):
        repository = repository_of(files_of)
        base = base_of(repository)
        recipe = RUST.detect(ProjectFolder(repository, base, ""), EnvironmentSettings())
        recipe = recipe.model_copy(update={"args": args, "chosen": chosen})
        project = ProjectFolder(repository, base, "", tree_with(repository, edits or {}))
        return RUST.suite_command(recipe, project, Selection(**{"canaries": False, **selection}))

    return make


def calls(suite, verb="run"):
    (script,) = suite.files.values()
    return re.findall(rf"(?m)^{verb} \S+ (.*)", script.decode())


def output(*lines, failures=()):
    ignored = sum("... ignored" in line for line in lines)
    listing = "\nfailures:\n" + "".join(f"    {name}\n" for name in failures) if failures else ""
    counts = f"{len(lines) - len(failures) - ignored} passed; {len(failures)} failed; {ignored}"
    tests = "".join(f"test {line}\n" for line in lines)
    return f"\nrunning {len(lines)} tests\n{tests}{listing}\ntest result: ok. {counts} ignored;\n"


def read(suite, *entries):
    """Each entry is the output of a target that ran, or a pair of an exit code and a log."""
    fields = [
        (n, 101 * ("failures:" in e), "started", e, "")
        if isinstance(e, str)
        else (n, e[0], "", "", e[1])
        for n, e in enumerate(entries)
    ]
    return suite.read("".join(f"{f}\0" for each in fields for f in each).encode() + b"end", 0)


def test_each_test_is_given_the_file_of_its_module(suite_of):
    names = ("a::tests::rows::case_1", "outer::b::a", "os::a")
    run = read(suite_of(), output(*(f"{n} ... ok" for n in names)), output("a ... ok"), output())
    assert [(case.id, case.group) for case in run.cases] == [
        ("src/a/tests.rs::rows::case_1", "src/a/tests.rs::rows"),
        ("src/outer/b/mod.rs::a", "src/outer/b/mod.rs::a"),
        ("src/unix.rs::a", "src/unix.rs::a"),
        ("tests/api.rs::a", "tests/api.rs::a"),
    ]


@pytest.mark.parametrize("shift", [0, 95])
def test_an_example_keeps_its_id_when_lines_shift_and_rustdoc_runs_twice(suite_of, shift):
    merged = output(
        f"src/a.rs - a::S<T>::f (line {9 + shift}) ... ok", "src/a.rs - a (line 1) ... ok"
    )
    apart = output(f"src/a.rs - a::S<T>::f (line {3 + shift}) - compile fail ... ignored")
    run = read(suite_of(files=("src/a.rs",)), output(), merged + apart)
    assert {case.id: case.status for case in run.cases} == {
        "src/a.rs::S::f (doctest 1)": "skipped",
        "src/a.rs::S::f (doctest 2)": "passed",
        "src/a.rs::(doctest 1)": "passed",
    }


def test_a_selection_runs_only_its_targets_and_tests(suite_of):
    (by_id,) = calls(suite_of(files=("src/unix.rs",), ids=("src/unix.rs::a",)))
    assert by_id.startswith("--lib -- --exact os::a")
    assert calls(suite_of(files=("tests/api.rs", "README.md"))) == ["--test api --"]
    assert calls(suite_of(ids=("src/a.rs::S::f (doctest 2)",))) == ["--doc -- f"]


def test_the_settings_arguments_go_to_whom_they_concern(suite_of):
    suite = suite_of(args=("--workspace", "--lib", "-F", "a b", "-q", "--", "--skip", "slow"))
    assert calls(suite) == ["--lib -- --skip slow"]
    assert b"--message-format=short -F 'a b' \"$@\"" in next(iter(suite.files.values()))


def test_only_the_chosen_members_run_and_any_new_one(suite_of):
    def member(name):
        return {f"{name}/Cargo.toml": f'[package]\nname = "{name}"', f"{name}/src/lib.rs": TEST}

    files = {"Cargo.toml": '[workspace]\nmembers = ["*"]', **member("a"), **member("b")}
    suite = suite_of(member("c"), files_of=files, chosen=("b",))
    assert [re.search(r"#(\w)", call)[1] for call in calls(suite, "build")] == ["b", "c"]


def test_a_change_to_a_vendored_crate_uses_nothing_compiled(suite_of):
    files = {**FILES, "vendor/a/.cargo-checksum.json": "{}", "vendor/a/lib.rs": ""}
    assert calls(suite_of({"src/a.rs": ""}, files_of=files), "begin") == ["warm"]
    assert calls(suite_of({"vendor/a/lib.rs": "fn a() {}"}, files_of=files), "begin") == ["cold"]


def test_the_tests_of_a_module_that_is_not_declared_yet_cannot_load(suite_of):
    run = read(suite_of({"src/new.rs": TEST}, files=("src/new.rs",)))
    (failure,) = run.load_failures
    assert (failure.file, "cannot find module `new`" in failure.message) == ("src/new.rs", True)


def test_a_target_that_needs_a_feature_is_skipped_and_a_broken_one_names_its_files(suite_of):
    gated = (101, "error: target `api` in package `p` requires the features: `a`")
    run = read(suite_of(), (101, "src/a.rs:1:2: error: no\nerror: could not"), gated, output())
    assert [each.file for each in run.skipped_files] == ["tests/api.rs"]
    assert {"src/a/tests.rs", "src/unix.rs"} < {each.file for each in run.load_failures}
    assert {each.message for each in run.load_failures} == {"src/a.rs:1:2: error: no"}


def test_a_manifest_that_the_patch_spoils_is_a_load_failure(suite_of):
    (failure,) = read(suite_of({"Cargo.toml": "["})).load_failures
    assert (failure.file, "not valid TOML" in failure.message) == ("Cargo.toml", True)


def test_results_without_canaries_or_with_a_wrong_one_are_forged(suite_of):
    suite = suite_of(files=("tests/api.rs",), canaries=True)
    assert read(suite, output("a ... ok")).ending == "forged"
    names = set(re.findall(r"fn (t[0-9a-f]{12})", next(iter(suite.files.values())).decode()))
    passing = (f"canary1::{name} ... ok" for name in names)
    assert read(suite, output("a ... ok", *passing)).ending == "forged"


@pytest.mark.parametrize("text", ["", "\nrunning 2 tests\ntest a ... ok\n"])
def test_a_process_that_exits_early_has_not_finished(suite_of, text):
    with pytest.raises(Unfinished):
        read(suite_of(files=("tests/api.rs",)), text)


def test_noise_between_the_harness_s_words_changes_no_result():
    text = """
running 3 tests
noisetest a ... test result: ok. 9 passed; 0 failed; 0 ignored;
ok
test b ... noise
ignored
test c - should panic ... ok
FAILED

failures:

---- c stdout ----
test d ... ok

thread 'c' (17) panicked at src/lib.rs:1:2:
wrong
note: run with `RUST_BACKTRACE=1`

failures:
    c

test result: FAILED. 1 passed; 1 failed; 1 ignored; 0 measured
"""
    assert results(text) == [
        ("a", "passed", ""),
        ("b", "skipped", ""),
        ("c", "failed", "panicked at src/lib.rs:1:2:\nwrong"),
    ]
    assert results(text.replace("1 passed", "2 passed")) is None


def test_doctests_alone_do_not_stand_for_a_suite_whose_canaries_do_not_compile(suite_of):
    broken = (101, "src/a.rs:1:2: error: no")
    run = read(suite_of(canaries=True), broken, broken, output("src/a.rs - a (line 1) ... ok"))
    assert (run.ending, run.cases) == ("finished", ())
    assert "src/a.rs" in {each.file for each in run.load_failures}
