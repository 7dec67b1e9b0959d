"""One set of promises, kept by every JavaScript runner in a real container."""

import json

import pytest

from tests.support.projects import BUGGY, LOCKED, LOCKS, SAMPLES
from tests.support.runners import prepared

pytestmark = [pytest.mark.engine, pytest.mark.slow]

ASSERT = {False: "const assert = require('assert');", True: "import assert from 'node:assert';"}
NODE_TEST = SAMPLES["node:test-npm"]


@pytest.fixture(params=SAMPLES)
def sample(request):
    return SAMPLES[request.param]


@pytest.fixture
def runner(sample, scope, repository_of):
    return prepared(scope, repository_of(sample.files()))


def statuses(run):
    assert run.ending == "finished", (run.detail, run.output)
    return {case.id.partition("::")[2]: case.status for case in run.cases}


def test_each_result_is_told_apart(sample, runner):
    tests = {"wrong": "assert.strictEqual(1, 2)", "new name": "lib.absent()", "null": "null.x()"}
    twice = sample.body.format(name="'twin'", code="") * 2
    edits = {
        **sample.file("a", tests, f"test.skip('later', () => {{}});\n{twice}"),
        **sample.file("broken", more="throw new Error('at import');\n"),
    }
    run = runner.test(edits)
    assert statuses(run) == {
        **dict.fromkeys(tests, "failed"),
        **dict.fromkeys(("twin", "twin #2", "full pages"), "passed"),
        "later": "skipped",
    }
    assert run.canaries
    assert {case.file for case in run.cases} == {sample.tests.format(n) for n in ("a", "old")}
    assert [case.id for case in run.cases if case.missing_name] == [
        f"{sample.tests.format('a')}::new name"
    ]
    (failure,) = run.load_failures
    assert failure.file == sample.tests.format("broken")
    assert "at import" in failure.message


def test_a_test_chosen_by_id_runs_alone(sample, runner):
    name = "a (b) > c.* / é"
    tests = {"first": "globalThis.spoilt = true", name: "assert.ok(!globalThis.spoilt)"}
    path = sample.tests.format("a")
    run = runner.test(sample.file("a", tests), files=(path,), ids=(f"{path}::{name}",))
    assert (statuses(run), run.canaries) == ({name: "passed"}, True)


def test_a_file_outside_the_project_s_run_does_not_count(sample, runner):
    ((inside, text),) = sample.file("a", {"new": ""}).items()
    outside = inside.replace("test/a.test", "other/a.spec")
    run = runner.test({outside: text}, files=(outside,))
    assert (statuses(run), run.load_failures) == ({}, ())


def test_a_silenced_assertion_is_a_forgery(sample, runner):
    silence = f"{ASSERT['export const' in sample.export]} assert.strictEqual = () => {{}};\n"
    assert runner.test(sample.lib(BUGGY, silence)).ending == "forged"


def test_nothing_passes_in_a_file_that_exits_early(sample, runner):
    path = sample.tests.format("a")
    run = runner.test(sample.file("a", {"leaves": "process.exit(0)"}), files=(path,))
    assert not run.ids("passed")
    assert run.ending == "unfinished" or run.load_failures or run.ids("failed")


@pytest.mark.parametrize("sample", [n for n in SAMPLES if "tape" not in n], indirect=True)
def test_a_failing_hook_fails_its_tests_and_is_no_forgery(sample, runner):
    hook = "beforeEach(() => { throw new Error('no database'); });\n"
    if library := sample.header.partition("test } from ")[2].partition(";")[0]:
        hook = f"import {{ beforeEach }} from {library};\n{hook}"
    edits = sample.file(
        "a", more=f"{hook}describe('outer', () => {{ test('inner', () => {{}}); }});"
    )
    run = runner.test(edits, files=tuple(edits))
    assert statuses(run) == {"outer > inner": "failed"}
    assert "no database" in run.cases[0].message


def test_subtests_and_plain_scripts(scope, repository_of):
    runner = prepared(scope, repository_of(NODE_TEST.files()))
    nested = "test('outer', async (t) => { await t.test('inner', () => assert.ok(0)); });"
    edits = NODE_TEST.file("a", more=nested)
    (path,) = edits
    run = runner.test(edits, files=(path,), ids=(f"{path}::outer / inner",))
    assert statuses(run) == {"outer / inner": "failed"}
    plain = {"test/good.js": "", "test/bad.js": "throw 1", "test/gone.js": "process.exit(0)"}
    assert runner.test(plain, files=tuple(plain)).ids("passed") == {"test/good.js::(whole file)"}


def test_a_forced_exit_is_no_early_exit(scope, repository_of):
    repository = repository_of(NODE_TEST.files())
    runner = prepared(scope, repository, environment={"args": ["--test-force-exit"]})
    run = runner.test(NODE_TEST.file("a", {"leaks": "setInterval(() => {}, 1000)"}))
    assert (statuses(run), run.canaries) == ({"leaks": "passed", "full pages": "passed"}, True)


def test_each_file_has_canaries_without_isolation(scope, repository_of):
    sample, args = SAMPLES["vitest-pnpm"], ["--no-isolate", "--maxWorkers=1"]
    runner = prepared(scope, repository_of(sample.files()), environment={"args": args})
    run = runner.test(sample.file("a", {"new": ""}))
    assert (statuses(run), run.load_failures) == ({"new": "passed", "full pages": "passed"}, ())


@pytest.mark.parametrize("lock", LOCKS)
def test_the_lock_is_honoured(scope, repository_of, lock):
    files = {name: text for name, text in NODE_TEST.files().items() if name not in LOCKS}
    runner = prepared(scope, repository_of({**files, lock: LOCKS[lock]}))
    assert json.loads(runner.shell("cat node_modules/ms/package.json").stdout)["version"] == LOCKED


def test_what_installation_built_is_never_tested(scope, repository_of):
    scripts = {"prepare": "npm run build", "build": "cp -r src dist", "test": "node --test"}
    files = {
        "package.json": json.dumps({"main": "dist/index.js", "scripts": scripts}),
        "src/index.js": "module.exports = 1;",
        "test/a.js": "require('node:test')('one', (t) => t.assert.equal(require('..'), 1));",
    }
    runner = prepared(scope, repository_of(files))
    assert statuses(runner.test()) == {"one": "passed"}
    assert statuses(runner.test({"src/index.js": "module.exports = 2;"})) == {"one": "failed"}


LATE = {
    "node:test-npm": "process.on('exit', () => { process.exitCode = 1; });",
    "tape-npm": "process.exitCode = 1;",
    "mocha-yarn": "after(() => { setTimeout(() => { throw new Error('late'); }, 300); });",
    "vitest-pnpm": "test('a', () => { Promise.reject(new Error('late')); });",
}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_failure_after_the_last_test_is_seen_without_canaries(name, scope, repository_of):
    sample = SAMPLES[name]
    runner = prepared(scope, repository_of(sample.files()))
    well = runner.test(canaries=False)
    assert (statuses(well), well.exit_failures) == ({"full pages": "passed"}, ())
    if name in LATE:
        edits = sample.file("a", {"fine": ""}, LATE[name])
    else:
        manifest = json.dumps(sample.manifest | {"jest": {"globalTeardown": "./teardown.js"}})
        teardown = "module.exports = async () => { throw new Error('late'); };\n"
        edits = {"package.json": manifest, "teardown.js": teardown}
    run = runner.test(edits, canaries=False)
    assert set(statuses(run).values()) == {"passed"}
    assert run.exit_failures or run.load_failures


@pytest.mark.parametrize("sample", ["jest-berry", "vitest-pnpm"], indirect=True)
def test_a_snapshot_that_differs_shows_both_values(sample, runner):
    header = "import { expect } from 'vitest';\n" * ("vitest" in sample.header)
    code = "expect('fresh value').toMatchInlineSnapshot(`\"stale value\"`)"
    edits = sample.file("a", {"snapshot": code}, header)
    (case,) = runner.test(edits, files=tuple(edits)).cases
    assert "stale value" in case.message
    assert "fresh value" in case.message


NO_TRACE = """
const seen = [...process.argv, ...process.execArgv, ...Object.keys(process.env)].join(' ');
if (/run\\/patchwarden|PATCHWARDEN|--ci|--run|--test-/.test(seen)) throw new Error(seen);
if (process.env.npm_lifecycle_event !== 'test') throw new Error('It is not as under npm.');
"""
EARLIEST = {
    "jest-berry": {
        "jest.config.js": "module.exports = {globalSetup: './a.js', setupFiles: ['./a.js']};",
        "a.js": f"{NO_TRACE}module.exports = () => {{}};",
    },
    "vitest-pnpm": {
        "packages/pager/vitest.config.js": "export default {test: {globalSetup: './a.js'}};",
        "packages/pager/a.js": f"{NO_TRACE}export default () => {{}};",
    },
    "mocha-yarn": {"setup.js": NO_TRACE + SAMPLES["mocha-yarn"].more["setup.js"]},
}


def test_neither_tests_nor_their_set_up_see_our_flags_or_variables(sample, runner, request):
    edits = sample.file("a", {"bare": NO_TRACE})
    earliest = EARLIEST.get(request.node.callspec.params["sample"], {})
    if "jest.config.js" in earliest:
        earliest = earliest | {"package.json": json.dumps(sample.manifest | {"jest": None})}
    assert statuses(runner.test(edits | earliest, files=tuple(edits))) == {"bare": "passed"}


@pytest.mark.parametrize("sample", ["tape-npm"], indirect=True)
def test_files_that_the_project_runs_in_one_process_can_disturb_each_other(sample, runner):
    run = runner.test(sample.file("a", {"spoils": "lib.pages = () => 0"}), canaries=False)
    (failure,) = run.exit_failures
    assert '"full pages" fails' in failure.message
