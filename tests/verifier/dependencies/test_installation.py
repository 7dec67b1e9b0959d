"""A bump is tested against the new versions, or plainly not tested."""

import json
import os
import subprocess

import pytest

import patchwarden
from patchwarden.fixing.check import check_head
from patchwarden.languages.go import GO
from patchwarden.languages.recipe import Recipe
from patchwarden.runs.context import Options
from tests.support.projects import GO_MODULE, SAMPLES
from tests.support.repos import commit, git

TEXTS = {
    "requirements.txt": "pytest\nsix==1.15.0\nidna==3.6\n",
    "texts.py": "def shout(text):\n    return text\n",
    "test_texts.py": "import idna, six\n\ndef test_six():\n    assert six.__version__ < '1.17'\n",
}
LOUDER = {"texts.py": "def shout(text):\n    return text.replace('a', 'A')\n"}


def pinning(old, new):
    return {"requirements.txt": TEXTS["requirements.txt"].replace(old, new)}


@pytest.fixture
def check(tmp_path):
    def run(files, change, kind="auto", **options):
        repo = commit(tmp_path / "repo", files)
        commit(repo, change)
        result = check_head(Options(repo, commit="HEAD^", kind=kind, **options), "HEAD")
        git(repo, "reset", "--quiet", "--hard", "HEAD^")
        return result

    return run


def said(result, severity):
    return " ".join(f"{f.rule}: {f.message}" for f in result.findings if f.severity == severity)


def test_nothing_is_installed_for_a_fork(check):
    result = check(TEXTS, pinning("1.15", "1.16"), from_fork=True)
    assert result.outcome == "skipped"
    assert "for a fork" in said(result, "warning")


def test_a_list_that_the_tests_do_not_use_is_not_tested(check):
    result = check(TEXTS | {"docs/requirements.txt": "a==1"}, {"docs/requirements.txt": "a==2"})
    assert result.outcome == "skipped"
    assert "is not installed from it" in said(result, "warning")


def test_the_projects_own_version_needs_no_environment(check):
    lock = '[[package]]\nname = "a"\nversion = "{}"\nsource = {{ virtual = "." }}'
    files = {"test_a.py": "def test_a():\n    pass\n", "uv.lock": lock.format(1)}
    result = check(files, {"uv.lock": lock.format(2)})
    assert (result.outcome, said(result, "warning")) == ("verified", "")


def test_code_that_fails_without_its_dependencies_is_told_so(check):
    files = {"test_a.py": "def test_a():\n    import a\n", "a.py": "", "requirements.txt": ""}
    result = check(files, {"a.py": "import absent\n", "requirements.txt": "./absent\n"})
    assert result.outcome == "rejected"
    assert "ran without the patch's requirements.txt" in said(result, "error")


@pytest.mark.engine
@pytest.mark.slow
def test_a_bump_runs_on_the_new_versions_and_replays(check, tmp_path):
    result = check(TEXTS, pinning("1.15", "1.16"), "dependencies")
    assert (result.grade, said(result, "warning")) == ("suite-checked", "")
    assert "six 1.16.0 (was 1.15.0)" in said(result, "note")
    assert patchwarden.verify(result.run, replay=True, repo=tmp_path / "repo").grade == result.grade
    for change in (pinning("1.15", "1.17"), pinning("idna==3.6", "")):
        result = check(TEXTS, change)
        assert result.outcome == "rejected"
        assert "regression" in said(result, "error")


@pytest.mark.engine
@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "why"),
    [
        ("six==0.0.0.1", "conflict, or do not exist"),
        ("docopt==0.6.2", "has no wheel"),
        ("colorama==0.4.6; os_name == 'nt'", "does not follow colorama"),
    ],
)
def test_what_is_not_installed_is_not_graded(check, line, why):
    result = check(TEXTS, pinning("pytest", f"pytest\n{line}"))
    assert result.outcome == "skipped"
    assert why in said(result, "warning")


@pytest.mark.engine
@pytest.mark.slow
@pytest.mark.parametrize(("expected", "kind"), [("'A'", "fix"), ("'b'", "refactor")])
def test_a_new_test_dependency_does_not_make_a_test_red(check, expected, kind):
    test = f"import mdurl, texts\n\ndef test_new():\n    assert texts.shout({expected.lower()}) == "
    change = pinning("pytest", "pytest\nmdurl==0.1.2") | {"test_new.py": test + expected}
    result = check(TEXTS, change | LOUDER)
    assert (result.outcome, result.kind) == ("verified", kind)
    assert "requirements.txt" not in said(result, "warning")


@pytest.mark.engine
@pytest.mark.slow
def test_no_script_runs_while_a_patchs_packages_are_installed(check):
    sample = SAMPLES["node:test-npm"]
    # The project's own script stands for any: it would leave a mark once the new package is there.
    script = "test ! -d node_modules/es5-ext || test ! -w /etc || touch node_modules/ran"
    manifest = sample.manifest | {"scripts": {"test": "node --test", "preprepare": script}}
    unmarked = "assert(!process.getBuiltinModule('fs').existsSync('node_modules/ran'))"
    files = {"package.json": json.dumps(manifest), **sample.lib()}
    files |= sample.file("old", {"no script ran": unmarked})
    manifest["dependencies"] = {"ms": "2.1.2", "es5-ext": "0.10.64"}
    result = check(files, {"package.json": json.dumps(manifest)})
    assert result.grade == "suite-checked"
    assert "ms 2.1.2 (was 2.1.3)" in said(result, "note")
    assert "scripts of es5-ext 0.10.64 were not run" in said(result, "warning")


@pytest.mark.engine
@pytest.mark.slow
def test_a_go_module_is_downloaded_for_the_patch(check):
    module = "github.com/inconshreveable/mousetrap v1.1.0"
    change = {
        "go.mod": f"{GO_MODULE['go.mod']}\nrequire {module}\n",
        "go.sum": f"{module} h1:wN+x4NVGpMsO7ErUn/mUI3vEoE6Jt13X2s0bqwp9tc8=\n"
        f"{module}/go.mod h1:vpF70FUmC8bwa3OWnCshd2FqLfsEA9PFc4w1p2J65bw=\n",
        "trap.go": f'package pager\n\nimport _ "{module.split()[0]}"\n',
    }
    assert check(GO_MODULE, change).grade == "suite-checked"


@pytest.mark.parametrize(("given", "used"), [("proxy,direct", "proxy"), ("direct", "off")])
def test_go_asks_only_its_proxy(tmp_path, given, used):
    go = tmp_path / "go"
    go.write_text(f'#!/bin/sh\nif [ "$1" = env ]; then echo {given}; else echo "$GOPROXY"; fi')
    go.chmod(0o755)
    recipe = Recipe(ecosystem="go", runner="", command="", setup=("download",))
    (command,) = GO.updater.update(recipe, "", None, ()).commands
    env = {"PATH": f"{tmp_path}:{os.defpath}"}
    assert subprocess.check_output(["sh", "-c", command], env=env, text=True).strip() == used
