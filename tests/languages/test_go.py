import json

import pytest

from patchwarden.config.settings import Settings
from patchwarden.languages.go.command import read
from patchwarden.records.suite import Selection
from tests.support.projects import GO_MODULE, go_tests
from tests.support.repos import base_of
from tests.support.runners import plan, prepared

TABLE = """func TestRows(t *testing.T) {
	t.Run("good row", func(t *testing.T) {})
	t.Run("bad", func(t *testing.T) { t.Error("wrong") })
	t.Run("later", func(t *testing.T) { t.Skip() })
}"""


@pytest.fixture
def runner(scope, repository_of):
    return prepared(scope, repository_of(GO_MODULE))


@pytest.fixture
def recipe_of(repository_of):
    def make(files):
        repository = repository_of(files)
        return plan(repository, base_of(repository), Settings())

    return make


def statuses(run):
    assert run.ending == "finished", (run.detail, run.output)
    return {case.id: case.status for case in run.cases}


def test_the_toolchain_is_new_enough(recipe_of):
    recipe = recipe_of({**GO_MODULE, "go.mod": "module a\n\ngo 1.25.1\ntoolchain go1.25.4\n"})
    assert recipe.toolchain.versions == ("1.25", "1.26", "1.27")


def test_a_workspace_tests_each_module(recipe_of):
    work = "go 1.22\nuse (\n\t./a // first\n\tb\n)\nuse .\n"
    assert recipe_of({**GO_MODULE, "go.work": work}).command == "go test ./a/... ./b/... ./..."


def test_results_without_canaries_are_forged():
    report = b'package:p /repo\n{"Action":"pass","Package":"p","Test":"TestA"}\nend\n'
    assert read(Selection(), {"abc": "failed"}, report, 0).ending == "forged"


def test_a_package_that_fails_after_its_tests_is_seen():
    events = [
        {"Action": "pass", "Test": "TestA"},
        {"Action": "output", "Output": "leaked\n"},
        {"Action": "fail"},
    ]
    lines = "".join(f"{json.dumps({'Package': 'p', **event})}\n" for event in events)
    run = read(Selection(canaries=False), {}, f"package:p /repo/a\n{lines}end\n".encode(), 1)
    assert [(each.place, each.message) for each in run.exit_failures] == [("a", "leaked")]


def test_an_old_go_s_build_failure_is_a_load_failure():
    report = b"package:p /repo\ntest:/repo/a_test.go:func TestA(\nundefined: X\nFAIL p\nend\n"
    (failure,) = read(Selection(), {"abc": "failed"}, report, 1).load_failures
    assert (failure.file, failure.message) == ("a_test.go", "undefined: X\nFAIL p")


@pytest.mark.engine
@pytest.mark.slow
def test_subtests_panics_and_build_failures(runner):
    run = runner.test(
        {
            "rows_test.go": go_tests(TABLE),
            "panics/a_test.go": go_tests('func TestBoom(t *testing.T) { panic("boom") }', "p_test"),
            "broken/a_test.go": go_tests("func TestNew(t *testing.T) { Absent() }", "broken"),
        }
    )
    assert statuses(run) == {
        ".::TestFull": "passed",
        ".::TestRows": "failed",
        ".::TestRows/good_row": "passed",
        ".::TestRows/bad": "failed",
        ".::TestRows/later": "skipped",
        "panics::TestBoom": "failed",
    }
    cases = {case.id: case for case in run.cases}
    assert cases[".::TestRows/bad"].file == "rows_test.go"
    assert "boom" in cases["panics::TestBoom"].message
    assert "tRunner" not in cases["panics::TestBoom"].message
    (failure,) = run.load_failures
    assert (failure.file, run.canaries) == ("broken/a_test.go", True)
    assert "undefined: Absent" in failure.message


@pytest.mark.engine
@pytest.mark.slow
def test_selection_keeps_to_the_project_s_own_packages(runner):
    edits = {"rows_test.go": go_tests(TABLE), "testdata/a_test.go": go_tests(TABLE)}
    run = runner.test(edits, files=("rows_test.go",), ids=(".::TestRows/bad",))
    assert statuses(run) == {".::TestRows/bad": "failed"}
    assert statuses(runner.test(edits, files=("testdata/a_test.go",))) == {}


@pytest.mark.engine
@pytest.mark.slow
def test_vendored_modules_and_a_warm_cache(runner):
    vendored = {
        "go.mod": GO_MODULE["go.mod"] + "\nrequire example.test/dep v1.0.0\n",
        "vendor/modules.txt": "# example.test/dep v1.0.0\n## explicit\nexample.test/dep\n",
        "vendor/example.test/dep/dep.go": "package dep\n",
        "uses.go": 'package pager\n\nimport _ "example.test/dep"\n',
    }
    assert statuses(runner.test(vendored)) == {".::TestFull": "passed"}
    assert runner.shell("go list -f '{{.Stale}}' testing").stdout == "false\n"
