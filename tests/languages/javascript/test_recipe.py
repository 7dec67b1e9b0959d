"""What is made of a package.json, without running anything."""

import json

import pytest

from patchwarden.config.settings import Settings
from patchwarden.errors import PreparationError
from patchwarden.languages.javascript.detect import allows
from patchwarden.languages.javascript.runners import RunnerCall
from tests.support.repos import base_of
from tests.support.runners import plan


@pytest.fixture
def recipe_of(repository_of):
    def make(manifest, files=None, **environment):
        manifest = manifest if isinstance(manifest, str) else json.dumps(manifest)
        repository = repository_of({"package.json": manifest, "test/a.js": "", **(files or {})})
        return plan(repository, base_of(repository), Settings(environment=environment))

    return make


def scripted(command, **scripts):
    return {"scripts": {"test": command, **scripts}}


def suites(recipe):
    found = map(RunnerCall.model_validate_json, recipe.options.values())
    return [(s.runner, s.step.folder, " ".join((*s.step.env, *s.step.words))) for s in found]


@pytest.mark.parametrize(
    ("script", "runner", "kept"),
    [
        ("standard && nyc -r lcov --all mocha -b -R spec 'a/**'", "mocha", "mocha 'a/**'"),
        ("cross-env TZ=UTC npm run unit -- --watch", "mocha", "TZ=UTC mocha -r tsx spec"),
        ("run-s lint u*", "mocha", "mocha -r tsx spec"),
        ("yarn unit 2>&1 | tee log", "mocha", "mocha -r tsx spec"),
        ("istanbul cover node_modules/.bin/_mocha -- a", "mocha", "node_modules/.bin/_mocha a"),
        ("jest --bail src --coverage --reporters x --env=node", "jest", "jest src --env=node"),
        ("node --expose-gc bin/jest.js -u", "jest", "node --expose-gc bin/jest.js"),
        ("react-scripts test --watchAll=false", "jest", "react-scripts test"),
        ("pnpm exec vitest run --coverage.lines 9 -c a.ts", "vitest", "vitest -c a.ts"),
        ("c8 node --import tsx --test --watch a/*.ts", "node:test", "--import=tsx -- a/*.ts"),
        ("tsx --test --test-reporter dot a.ts", "node:test", "--import=tsx -- a.ts"),
        ("borp --coverage -p 'a/*.js'", "node:test", "-- 'a/*.js'"),
        ("node gen.js && node test/a.js", "node:test", "-- test/a.js"),
    ],
)
def test_the_runner_keeps_only_the_project_s_own_flags(recipe_of, script, runner, kept):
    recipe = recipe_of(scripted(script, unit="mocha -r tsx spec", lint="eslint ."))
    assert suites(recipe) == [(runner, ".", kept)]


def test_a_runner_behind_a_task_tool_is_found_among_the_dependencies(recipe_of):
    recipe = recipe_of({**scripted("gulp test && npm test"), "devDependencies": {"mocha": "*"}})
    assert (suites(recipe), recipe.command) == ([("mocha", ".", "mocha")], "npx mocha")


def test_builds_are_kept_and_checks_are_not(recipe_of):
    script = "npm run lint && tsc --noEmit && xo && node gen.js && mocha && tsd"
    build = recipe_of(scripted(script, pretest="tsc -p .", lint="node check.js")).build
    assert [word for word in ("tsc -p .)", "node gen.js) || echo") if word not in build] == []
    assert [word for word in ("check", "noEmit", "xo", "tsd") if word in build] == []


@pytest.mark.parametrize(("loads", "built"), [("..", True), ("own", True), ("../src/a", False)])
def test_an_entry_point_is_built_if_the_tests_load_it(recipe_of, loads, built):
    manifest = {"name": "own", "main": "dist/a.js", **scripted("mocha", build="rollup -c")}
    assert bool(recipe_of(manifest, {"test/a.js": f"require('{loads}')"}).build) == built


@pytest.mark.parametrize(("target", "built"), [("./src/a.ts", False), ("./dist/src/a.js", True)])
def test_nothing_is_built_where_the_runner_maps_the_name_to_the_sources(recipe_of, target, built):
    manifest = {"name": "own", "main": "dist/a.js", **scripted("vitest", build="rollup -c")}
    files = {"test/a.js": "require('own')", "vitest.config.ts": f"alias: {{ own: '{target}' }}"}
    assert bool(recipe_of(manifest, files).build) == built


def test_a_task_runner_names_the_members_scripts(recipe_of):
    member = {"scripts": {"test:bench": "vitest bench", "test:lib": "vitest"}}
    top = {"workspaces": ["p/*"], **scripted("nx run-many --targets=test:eslint,test:lib")}
    recipe = recipe_of(top, {"p/a/package.json": json.dumps(member)})
    assert suites(recipe) == [("vitest", "p/a", "vitest")]


def test_workspaces(recipe_of):
    app = {"name": "app", "dependencies": {"core": "*"}, **scripted("jest")}
    core = {"name": "core", "main": "dist/a.js", **scripted("mocha", build="tsc")}
    top = {"workspaces": ["pkgs/*"], **scripted("npm test --workspaces")}
    files = {"pkgs/app/package.json": json.dumps(app), "pkgs/core/package.json": json.dumps(core)}
    whole, one = recipe_of(top, files), recipe_of(top, files, root="pkgs/app")
    assert suites(whole) == [("jest", "pkgs/app", "jest"), ("mocha", "pkgs/core", "mocha")]
    assert (suites(one), one.setup) == ([("jest", ".", "jest")], ("cd ../.. && npm install",))
    assert "cd ../core" in one.build
    assert set(one.manifests) == {"package.json", *files}


@pytest.mark.parametrize(
    ("declared", "lock", "release", "install"),
    [
        ("", {"package-lock.json": "{}"}, "", "npm ci"),
        ("", {"pnpm-lock.yaml": "lockfileVersion: '6.0'"}, "pnpm@8", "pnpm install --frozen"),
        ("", {"yarn.lock": ""}, "yarn@1", "yarn install --frozen"),
        ("", {"yarn.lock": "__metadata:\n  version: 8"}, "cli-dist@4", "yarn install --immutable"),
        ("pnpm@9.1.0+sha512.ab", {"package-lock.json": "{}"}, "pnpm@9.1.0", "pnpm install --no-"),
    ],
)
def test_the_package_manager(recipe_of, declared, lock, release, install):
    recipe = recipe_of({**scripted("jest"), "packageManager": declared}, lock)
    assert recipe.bootstrap[-1].endswith(release)
    assert recipe.setup[0].startswith(install)
    assert lock.keys() <= set(recipe.manifests)


@pytest.mark.parametrize(
    ("wanted", "majors"),
    [
        ("", [18, 20, 22]),
        (">= 0.10", [18, 20, 22]),
        ("^18.12.0 || >=22.1", [18, 22]),
        (">18 <22.0.0", [20]),
        ("18 - 20", [18, 20]),
        ("20.x", [20]),
    ],
)
def test_engines(wanted, majors):
    assert [major for major in (18, 20, 22) if allows(wanted, (major, 50, 0))] == majors


def test_the_version_file_is_a_preference(recipe_of):
    recipe = recipe_of({**scripted("jest"), "engines": {"node": "20 - 24"}}, {".nvmrc": "lts/iron"})
    assert (recipe.toolchain.versions, recipe.toolchain.preferred) == (("20", "22", "24"), "20")


@pytest.mark.parametrize(
    ("manifest", "said"),
    [
        ("{", "package.json cannot be read"),
        ({"scripts": [], "workspaces": 3}, "could not be detected"),
        ({**scripted("jest"), "engines": {"node": "8"}}, "environment.image"),
    ],
)
def test_what_cannot_be_prepared_says_why(recipe_of, manifest, said):
    with pytest.raises(PreparationError, match=said):
        recipe_of(manifest)
