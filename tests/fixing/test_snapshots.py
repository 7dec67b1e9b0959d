from pathlib import Path

import pytest

from patchwarden.config.settings import Settings
from patchwarden.fixing.moves import BadRequest
from patchwarden.fixing.snapshots import Snapshots
from patchwarden.project import read_project
from patchwarden.runs.context import Options
from patchwarden.sandbox.suite_runner import Part
from tests.support.projects import FIXED, GO_MODULE, SAMPLES
from tests.support.repos import commit, tree_with
from tests.support.runners import plan, prepared
from tests.support.scripts import GOLDEN_OPTION, GOLDEN_TESTS, RIGHT, fixing, money_with, writing

ASK = "UPDATE SNAPSHOTS: `/tests/test_golden.py::test_golden`"


def test_only_the_named_tests_files_are_taken_and_the_proof_judges_them(fix, ledger):
    commit(ledger, GOLDEN_TESTS | GOLDEN_OPTION)
    result = fix([writing({"ledger/money.py": money_with(RIGHT)}, ASK)])
    assert result.outcome == "verified"
    assert "changed-expectation" in {finding.rule for finding in result.findings}
    patch = Path(result.run, "patch.diff").read_text()
    assert "--1166\n+-1234\n" in patch
    assert patch.count("diff --git") == 2


@pytest.mark.parametrize(
    ("files", "words", "why"),
    [
        ({}, ASK, "No plugin or conftest.py offers"),
        ({}, ASK.replace("::test_golden", "::test_gold"), "It has: tests/test_golden.py::"),
        ({}, "UPDATE SNAPSHOTS: test_golden", "does not start with a file"),
        ({"CODEOWNERS": "* @me\n"}, "UPDATE SNAPSHOTS: test_golden", "who must review"),
    ],
)
def test_the_model_is_told_why_not(fix, ledger, files, words, why):
    commit(ledger, GOLDEN_TESTS)
    result = fix([writing(fixing(RIGHT) | files, words)], max_attempts=1)
    assert result.outcome == "exhausted"
    assert why in result.findings[0].message


@pytest.fixture
def regenerated(scope, repository_of):
    """Prepare a project in a real container. Gives what regeneration writes after some edits."""

    def prepare(files):
        project = read_project(scope, Options(repository_of(files).checkout))
        repository = project.repository
        recipe = plan(repository, project.base, Settings())
        part = Part(recipe, prepared(scope, repository).runner)
        snapshots = Snapshots(project, lambda _: part)

        def regenerate(edits, *names):
            tree = snapshots.regenerate(before := tree_with(repository, edits), names)
            changed = repository.differences(before, tree)
            return {path: (repository.read(tree, path) or b"").decode() for path in changed}

        return regenerate

    return prepare


@pytest.mark.engine
@pytest.mark.slow
@pytest.mark.parametrize("name", ["jest-berry", "vitest-pnpm"])
def test_jest_and_vitest(regenerated, name):
    sample = SAMPLES[name]
    tests = {
        "inline": "expect(lib.pages(21, 10)).toMatchInlineSnapshot(`2`)",
        "not named": "expect(lib.pages(31, 10)).toMatchInlineSnapshot(`3`)",
        "in a file": "expect(lib.pages(41, 10)).toMatchSnapshot()",
    }
    ((file, text),) = sample.file("new", tests).items()
    text = text.replace("{ describe, test }", "{ expect, test }")
    snap = f"{Path(file).parent}/__snapshots__/{Path(file).name}.snap"
    edits = {**sample.lib(FIXED), file: text, snap.replace("new", "orphan"): "// stale\n"}
    written = regenerated(sample.files())(edits, f"{file}::inline", f"{file}::in a file")
    assert written.keys() == {file, snap}
    assert "exports[`in a file 1`] = `5`;" in written[snap]
    assert written[file].count("Snapshot(`3`)") == 2


PLUGINS = """from inline_snapshot import snapshot as inline

def test_filed(snapshot):
    assert 2 == snapshot

def test_inline():
    assert 3 == inline(0)

def test_not_named(snapshot):
    assert 4 == snapshot
"""
AMBER = "# serializer version: 1\n# name: test_not_named\n  0\n# ---\n"


@pytest.mark.engine
@pytest.mark.slow
def test_pytest_plugins(regenerated):
    file, snap = "tests/test_it.py", "tests/__snapshots__/test_it.ambr"
    files = {"requirements.txt": "pytest\nsyrupy\ninline-snapshot\n", file: PLUGINS, snap: AMBER}
    written = regenerated(files)({}, f"{file}::test_filed", f"{file}::test_inline")
    assert written.keys() == {file, snap}
    assert "inline(3)" in written[file]
    assert "test_filed\n  2\n" in written[snap] and "test_not_named\n  0\n" in written[snap]


GO_GOLDEN = """package pager

import ("flag"; "os"; "testing")

var update = flag.Bool("update", false, "write golden files")

func TestGolden(t *testing.T) {
	for _, name := range []string{"a (row)", "b"} {
		t.Run(name, func(t *testing.T) {
			if !*update { t.Fatal("differs") }
			os.WriteFile("testdata/"+name, []byte("new"), 0o644)
		})
	}
}
"""


@pytest.mark.engine
@pytest.mark.slow
def test_go(regenerated):
    regenerate = regenerated(GO_MODULE)
    edits = {"sub/golden_test.go": GO_GOLDEN, "sub/testdata/b": "old"}
    name = "sub/golden_test.go::TestGolden/a (row)"
    assert regenerate(edits, name) == {"sub/testdata/a (row)": "new"}
    with pytest.raises(BadRequest, match="define no flag"):
        regenerate(edits | {"sub/golden_test.go": GO_GOLDEN.replace('"update"', '"other"')}, name)
