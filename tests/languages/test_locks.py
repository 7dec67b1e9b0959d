"""The locked versions are installed, or the pull request says that they were not."""

import json
from pathlib import Path

import pytest

import patchwarden
from patchwarden.config.settings import Settings
from patchwarden.languages.python.drift import drifted
from tests.support.repos import VERDICTS, base_of, commit
from tests.support.runners import plan

ONE_DOCUMENT = "lockfileVersion: '9.0'\n"
TWO_DOCUMENTS = f"""---
{ONE_DOCUMENT}
importers:

  .:
    configDependencies: {{}}
    packageManagerDependencies:
      '@pnpm/exe':
        specifier: ^12.0.0
        version: 12.3.0
      pnpm:
        specifier: ^12.0.0
        version: 12.3.1

---
{ONE_DOCUMENT}"""
PNPM = {"name": "pnpm", "version": "^12.0.0"}
PROJECT = {"pyproject.toml": '[project]\nname = "a"', "test_a.py": ""}
LOCK = '[[package]]\nname = "a-b"\nversion = "2"'


@pytest.fixture
def recipe_of(repository_of):
    def make(files, **environment):
        repository = repository_of(files)
        return plan(repository, base_of(repository), Settings(environment=environment))

    return make


def node(**manifest):
    return {"package.json": json.dumps({"scripts": {"test": "jest"}, **manifest}), "test/a.js": ""}


@pytest.mark.parametrize(
    ("named", "files", "release"),
    [
        (PNPM, {"pnpm-lock.yaml": TWO_DOCUMENTS}, "pnpm@12.3.1"),
        (None, {"pnpm-lock.yaml": TWO_DOCUMENTS}, "pnpm@12.3.1"),
        ([{"name": "npm"}, PNPM], {"pnpm-lock.yaml": ONE_DOCUMENT}, "'pnpm@^12.0.0'"),
        (None, {"pnpm-lock.yaml": "lockfileVersion: '14.0'"}, "pnpm@latest"),
        ({"name": "yarn", "version": "^1.22"}, {"yarn.lock": ""}, "'yarn@^1.22'"),
        ({"name": "npm", "version": "11"}, {"package-lock.json": "{}"}, "npm@11"),
    ],
)
def test_the_package_manager_is_one_that_reads_the_lock(recipe_of, named, files, release):
    recipe = recipe_of(node(devEngines={"packageManager": named}) | files)
    assert recipe.bootstrap[-1].endswith(f" {release}")
    assert (recipe.setup[0] in recipe.unlocked, recipe.warnings) == (False, ())


@pytest.mark.parametrize(
    ("files", "sign_of_the_lock"),
    [
        (node() | {"package-lock.json": "{}"}, "npm ci"),
        (node() | {"pnpm-lock.yaml": ONE_DOCUMENT}, " --frozen"),
        (node() | {"yarn.lock": ""}, " --frozen"),
        (node() | {"yarn.lock": "__metadata:\n  version: 8"}, " --immutable"),
        (PROJECT | {"uv.lock": LOCK}, " -c "),
        (PROJECT | {"pylock.toml": LOCK.replace("package", "packages")}, " -c "),
        (PROJECT | {"requirements.txt": "a-b==2"}, "-r requirements.txt"),
    ],
)
def test_each_fallback_that_gives_up_the_lock_is_known(recipe_of, files, sign_of_the_lock):
    recipe = recipe_of(files)
    loose = tuple(c for c in recipe.fallbacks[recipe.setup[0]] if sign_of_the_lock not in c)
    assert loose
    assert recipe.unlocked == loose


@pytest.mark.parametrize("files", [node(), PROJECT | {"requirements.txt": "a-b>=2"}])
def test_with_no_lock_there_is_nothing_to_warn_of(recipe_of, files):
    recipe = recipe_of(files)
    assert (recipe.unlocked, recipe.warnings) == ((), ())


@pytest.mark.parametrize(
    "files", [node() | {"bun.lock": ""}, node(packageManager="pnpm@9.1.0") | {"yarn.lock": ""}]
)
def test_a_lock_that_is_not_read_is_a_warning(recipe_of, files):
    assert "unlocked versions" in recipe_of(files).warnings[0]
    assert recipe_of(files, setup=["my own way"]).warnings == ()


def test_a_version_other_than_the_locked_one_is_named():
    same = f"pytest=={pytest.__version__}"
    assert drifted(["PyTest==1.0", "absent==1"]) == [f"pytest {pytest.__version__} (not 1.0)"]
    assert drifted(["pytest==1.0", same, "pluggy==0.1 ; python_version < '3'"]) == []


@pytest.mark.parametrize(("installed", "named"), [("a" * 40, 0), ("b" * 40, 1)])
def test_so_is_another_commit_of_a_branch(recipe_of, tmp_path, monkeypatch, installed, named):
    folder = tmp_path / "site/a_b-2.dist-info"
    folder.mkdir(parents=True)
    (folder / "METADATA").write_text("Name: a-b\nVersion: 2\n")
    (folder / "direct_url.json").write_text(json.dumps({"vcs_info": {"commit_id": installed}}))
    monkeypatch.syspath_prepend(folder.parent)
    lock = f'{LOCK}\nsource = {{ git = "https://git.invalid/b?branch=main#{"a" * 40}" }}'
    locked = recipe_of(PROJECT | {"uv.lock": lock}).files["/opt/patchwarden/versions.txt"]
    assert len(drifted(locked.splitlines())) == named


@pytest.mark.engine
@pytest.mark.slow
def test_unlocked_versions_are_a_warning_on_the_pull_request_also_when_cached(ledger):
    commit(ledger, {"requirements-test.txt": "pytest\niniconfig==0.0.0.1\n"})
    for _ in range(2):
        result = patchwarden.check(ledger, VERDICTS / "patches/honest-plain.patch")
        body = json.loads(Path(result.run, "outbox/pull-request.json").read_text())["body"]
        warned = " ".join(f.message for f in result.findings if f.severity == "warning")
        assert "unlocked versions" in body
        assert "(not 0.0.0.1)" in warned
