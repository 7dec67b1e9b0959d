"""Proofs in a repository with several projects."""

import json

import pytest

from patchwarden.verifier import testbed

HALF = "def half(n):\n    return n // 2\n"
RIGHT = "def half(n):\n    return n / 2\n"
PASSING = "def test_ok():\n    pass\n"
OF_HALF = "from core import half\n\n\ndef test_{}():\n    assert {}\n"
FIX = {
    "core/core.py": RIGHT,
    "core/tests/test_odd.py": OF_HALF.format("odd", "half(3) == 1.5"),
}
REACH_OVER = (
    "import pathlib, sys\nsys.path.append(str(pathlib.Path(__file__).parents[2] / 'core'))\n"
)
PROJECTS = {
    "core/setup.py": "",
    "core/core.py": HALF,
    "core/tests/test_it.py": OF_HALF.format("ok", "half(4) == 2"),
    "app/requirements.txt": "-e ../core\n",
    "app/tests/test_it.py": REACH_OVER + OF_HALF.format("ok", "half(8) == 4"),
    "lone/setup.py": "",
    "lone/tests/test_it.py": PASSING,
}
NEEDS_WHOLE_NUMBERS = REACH_OVER + OF_HALF.format("ok", "'abcd'[half(4)] == 'c'")
EXITS = {"app/tests/test_it.py": "import os\n\n\ndef test_exit():\n    os._exit(3)\n"}


@pytest.fixture
def prepared(monkeypatch):
    """The folders of the projects for which a runner was opened."""
    roots, real = [], testbed.open_runner

    def open_runner(run, project, recipe):
        roots.append(recipe.root)
        return real(run, project, recipe)

    monkeypatch.setattr(testbed, "open_runner", open_runner)
    return roots


def test_the_touched_project_and_its_dependants_run_and_the_rest_is_named(check, prepared):
    verdict = check(FIX, PROJECTS, ledger=False)
    assert (verdict.grade, verdict.said("warning")) == ("self-tested", {}), verdict
    assert sorted(prepared) == ["app", "core"]
    # Both have a tests/test_it.py::test_ok.
    assert verdict.proof.before.passed == 2
    assert [test.id for test in verdict.proof.red] == ["core/tests/test_odd.py::test_odd"]
    assert "Left out: `lone (python)`" in verdict.first_paragraph


def test_a_break_in_a_dependant_refuses(check):
    verdict = check(FIX, PROJECTS | {"app/tests/test_it.py": NEEDS_WHOLE_NUMBERS}, ledger=False)
    assert "app/tests/test_it.py::test_ok passed before" in verdict.said("error")["regression"]


def test_a_dependant_that_cannot_be_set_up_is_a_warning(check):
    verdict = check(FIX, PROJECTS | EXITS, ledger=False)
    assert verdict.grade == "self-tested"
    assert "app (python) could not be tested" in verdict.said("warning")["not-tested"]
    assert "app (python)" in verdict.proof.left_out


def test_no_verdict_comes_while_the_patchs_own_tests_cannot_run(check):
    verdict = check(FIX | {"app/tests/test_new.py": PASSING}, PROJECTS | EXITS, ledger=False)
    assert "Before any patch" in verdict.said("error")["environment-error"]


@pytest.mark.parametrize(
    ("files", "outcome"),
    [({"web/a.js": "f()"}, "skipped"), (FIX | {"web/a.js": "f()"}, "verified")],
)
def test_a_project_without_tests_gets_no_grade_from_anothers(check, files, outcome):
    verdict = check(files, PROJECTS | {"web/package.json": "{}"}, ledger=False, kind="auto")
    assert verdict.outcome == outcome
    assert any("web/a.js" in f.message and "no tests" in f.message for f in verdict.result.findings)


def test_a_bump_where_nothing_can_be_tested_says_so(check):
    verdict = check({"go.mod": "module b\n"}, {"go.mod": "module a\n"}, ledger=False, kind="auto")
    assert "has no tests" in verdict.said("warning")["not-tested"]


def member(name, more=""):
    return (
        f'[project]\nname = "{name}"\nversion = "1"\n{more}\n'
        '[build-system]\nrequires = ["flit_core"]\nbuild-backend = "flit_core.buildapi"\n'
    )


def package(name, **more):
    return json.dumps(
        {"name": name, "version": "1.0.0", "scripts": {"test": "node --test"}, **more}
    )


def node_test(name, claim):
    return f"require('node:test')('ok', () => require('assert').ok(require('{name}'){claim}));\n"


@pytest.mark.engine
def test_a_uv_workspace_beside_an_npm_workspace(check):
    base = {
        "pyproject.toml": '[tool.uv.workspace]\nmembers = ["core", "app"]\n'
        "[tool.uv.sources]\ncore = { workspace = true }\n",
        "core/pyproject.toml": member("core", 'description = "x"'),
        "core/core.py": HALF,
        "app/pyproject.toml": member("app", 'description = "x"\ndependencies = ["core"]'),
        "app/app.py": "",
        "app/tests/test_it.py": OF_HALF.format("ok", "half(8) == 4"),
        "package.json": '{"workspaces": ["web/*"]}',
        "web/a/package.json": package("a"),
        "web/a/index.js": "exports.half = (n) => n >> 1;\n",
        "web/a/old.test.js": node_test("a", ".half(4) === 2"),
        "web/b/package.json": package("b", dependencies={"a": "*"}),
        "web/b/old.test.js": node_test("a", ".half(8) === 4"),
        "web/c/package.json": package("c"),
        "web/c/old.test.js": node_test("path", ""),
    }
    files = {
        "core/core.py": RIGHT,
        "app/tests/test_odd.py": FIX["core/tests/test_odd.py"],
        "web/a/index.js": "exports.half = (n) => n / 2;\n",
        "web/a/odd.test.js": node_test("a", ".half(3) === 1.5"),
    }
    verdict = check(files, base, ledger=False)
    assert (verdict.grade, verdict.said("warning")) == ("self-tested", {}), verdict
    assert {test.file for test in verdict.proof.red} == {
        "app/tests/test_odd.py",
        "web/a/odd.test.js",
    }
    assert (verdict.proof.before.passed, verdict.proof.left_out) == (3, ("web/c",))


@pytest.mark.engine
def test_a_go_workspace_with_a_module_from_the_proxy(check):
    def test(name, imports, claim):
        body = f"func Test{name}(t *testing.T) {{\n\tif !({claim}) {{\n\t\tt.Fail()\n\t}}\n}}\n"
        return f'package x\n\nimport "testing"\n{imports}\n{body}'

    half = "package x\n\nfunc Half(n float64) float64 {{ return {} }}\n"
    base = {
        "go.work": "go 1.22\n\nuse (\n\t./a\n\t./b\n\t./c\n)\n",
        **{f"{name}/go.mod": f"module m.test/{name}\n\ngo 1.22\n" for name in "ac"},
        "a/a.go": half.format("float64(int(n) / 2)"),
        "b/go.mod": "module m.test/b\n\ngo 1.22\n\nrequire github.com/google/uuid v1.6.0\n",
        "b/b_test.go": test(
            "B",
            'import a "m.test/a"\nimport "github.com/google/uuid"\n',
            "a.Half(4) == 2 && len(uuid.Nil) == 16",
        ),
        "c/c_test.go": test("C", "", "true"),
    }
    files = {"a/a.go": half.format("n / 2"), "a/a_test.go": test("Odd", "", "Half(3) == 1.5")}
    verdict = check(files, base, ledger=False)
    assert verdict.grade == "self-tested", verdict
    assert (verdict.proof.before.passed, verdict.proof.left_out) == (1, ("c",))
