"""The promises of a suite runner, kept alike by the real one and the tests' fast one."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from patchwarden.errors import Cancelled
from patchwarden.host.repository import SYMLINK, Entry
from patchwarden.records.suite import Command, Selection
from patchwarden.sandbox.suite_runner import EditCommand
from tests.support.repos import base_of, tree_with
from tests.support.runners import PASSING, PLAIN, containers_of, prepared


@pytest.fixture(params=[pytest.param("real", marks=pytest.mark.engine), "fast"])
def project(request, scope, repository_of, warm):
    driver = warm.driver if request.param == "fast" else None

    def make(files=None, **options):
        return prepared(scope, repository_of({**PLAIN, **(files or {})}), driver=driver, **options)

    yield make
    assert driver or not containers_of(scope)


def running(body):
    return {"tests/test_new.py": f"import atexit, os, time\n\ndef test_new():\n    {body}\n"}


def test_a_suite_gives_each_result_and_no_canary(project):
    run = project().test(running("assert 1 == 2"))
    assert (run.ending, run.canaries) == ("finished", True)
    assert [(case.id, case.status) for case in run.cases] == [
        ("tests/test_new.py::test_new", "failed"),
        ("tests/test_ok.py::test_ok", "passed"),
    ]
    assert "1 failed, 1 passed" in run.output


KINDS = {
    "tests/test_kinds.py": """
import pytest

@pytest.mark.parametrize("n", [1, 2])
def test_rows(n):
    assert n == 1, __file__

def test_new_name():
    from os import absent

@pytest.mark.skip(reason="later")
def test_off(): ...

@pytest.mark.xfail(True, reason="known")
def test_known():
    assert False

@pytest.fixture
def leaky():
    yield
    raise OSError("leak")

def test_teardown(leaky): ...
""",
    "tests/test_broken.py": "import absent_module\n",
    "tests/test_optional.py": "import pytest\npytest.importorskip('absent_module')\n",
}


def test_each_kind_of_result_is_told_apart(project):
    run = project().test(KINDS)
    cases = {case.id.removeprefix("tests/test_kinds.py::test_"): case for case in run.cases}
    assert {name: (c.status, c.missing_name, c.deliberate) for name, c in cases.items()} == {
        "rows[1]": ("passed", False, False),
        "rows[2]": ("failed", False, False),
        "new_name": ("failed", True, False),
        "off": ("skipped", False, True),
        "known": ("skipped", False, False),
        "teardown": ("failed", False, False),
        "tests/test_ok.py::test_ok": ("passed", False, False),
    }
    row = cases["rows[2]"]
    assert (row.file, row.group) == ("tests/test_kinds.py", "tests/test_kinds.py::test_rows")
    assert "AssertionError: /repo/tests/test_kinds.py" in row.message
    assert [failure.file for failure in run.load_failures] == ["tests/test_broken.py"]
    assert [failure.file for failure in run.skipped_files] == ["tests/test_optional.py"]
    assert (run.ending, run.seconds > 0) == ("finished", True)


UNITTEST = """
import unittest

class Sums(unittest.TestCase):
    def test_right(self):
        self.assertEqual(1 + 1, 2)

    def test_wrong(self):
        self.assertEqual(1 + 1, 3)
"""


def test_a_suite_for_unittest_is_found_by_its_own_file_names(project):
    run = project({"tests/testsums.py": UNITTEST}).test(files=("tests/testsums.py",))
    assert {case.id: case.status for case in run.cases} == {
        "tests/testsums.py::Sums::test_right": "passed",
        "tests/testsums.py::Sums::test_wrong": "failed",
    }
    assert run.canaries


def test_each_selection_runs_what_it_names(project):
    made, file = project(KINDS | {"notes.py": ""}), "tests/test_kinds.py"
    row = f"{file}::test_rows[1]"
    selections = [
        Selection(files=("tests/test_ok.py", "notes.py")),
        Selection(files=(file,), ids=(row, f"{file}::test_unknown")),
    ]
    tree = base_of(made.repository).tree
    assert [
        ([c.id for c in run.cases], run.load_failures) for run in made.runner.test(tree, selections)
    ] == [
        (["tests/test_ok.py::test_ok"], ()),
        ([row], ()),
    ]
    assert made.runner.test(tree, []) == []


def test_the_exit_status_counts_only_without_canaries(project):
    made, hook = project(), "def pytest_sessionfinish(session):\n    session.exitstatus = 1\n"
    tree = tree_with(made.repository, {"conftest.py": hook})
    runs = made.runner.test(tree, [Selection(), Selection(canaries=False)])
    assert [(run.ending, run.canaries, len(run.exit_failures)) for run in runs] == [
        ("finished", True, 0),
        ("finished", False, 1),
    ]


LITTER = """
import pathlib, sys, tempfile

def test_finds_nothing_then_litters():
    assert not hasattr(sys, "litter")
    sys.litter = True
    assert pathlib.Path("data").read_text() == "as committed"
    pathlib.Path("data").write_text("changed")
    for folder in (".", tempfile.gettempdir(), pathlib.Path.home()):
        pathlib.Path(folder, "litter").mkdir(mode=0)
"""


def test_a_selection_sees_nothing_of_the_one_before(project):
    made = project({"tests/test_ok.py": LITTER, "data": "as committed"})
    runs = made.runner.test(base_of(made.repository).tree, [Selection()] * 2)
    assert [len(run.ids("passed")) for run in runs] == [1, 1]


REPORT = "os.environ['HOME'] + '/../../run/patchwarden/report'"


@pytest.mark.parametrize(
    ("body", "ending", "detail"),
    [
        ("os._exit(0)", "unfinished", "during tests/test_new.py::test_new"),
        ("os.abort()", "unfinished", "signal 6"),
        ("atexit.register(os._exit, 0)", "unfinished", "its report says 1"),
        ("atexit.register(print, 'x' * 2**18)", "output_limit", "limits.output_kb"),
        (f"os.truncate({REPORT}, 2**40)", "output_limit", "limits.report_kb"),
        (f"open({REPORT}, 'a').write('[' * 9000)", "unfinished", "malformed"),
        (f"os.remove({REPORT}); os.mkfifo({REPORT})", "unfinished", "no report"),
    ],
)
def test_a_run_that_does_not_finish_says_why_and_is_the_last(project, body, ending, detail):
    made = project(limits={"output_kb": 128, "report_kb": 64})
    (run,) = made.runner.test(tree_with(made.repository, running(body)), [Selection()] * 2)
    assert (run.ending, run.cases) == (ending, ())
    assert detail in run.detail


def test_a_run_that_hangs_is_stopped_and_is_the_last(project):
    made = project(running("time.sleep(600)"), limits={"test_seconds": 2})
    (run,) = made.runner.test(base_of(made.repository).tree, [Selection()] * 2)
    assert (run.ending, run.cases) == ("timed_out", ())
    assert "limits.test_seconds" in run.detail


def test_a_silenced_assertion_is_a_forgery_and_the_last(project):
    made = project(running("import unittest; unittest.TestCase.assertEqual = print"))
    (run,) = made.runner.test(base_of(made.repository).tree, [Selection()] * 2)
    assert (run.ending, run.canaries, run.ids("passed")) == ("forged", False, set())


def test_nothing_in_the_tree_stands_in_for_the_runner(project):
    names = ("pytest.py", "sitecustomize.py", "usercustomize.py", "_patchwarden/__init__.py")
    run = project().test(dict.fromkeys(names, "import os\nos._exit(0)\n"))
    assert run.ids("passed") == {"tests/test_ok.py::test_ok"}


def test_hidden_paths_are_in_no_tree(project):
    made = project({"probes.toml": "a", "pack/b": "b"}, hidden=("probes.toml", "pack"))
    for edits in (
        {},
        {"probes.toml": "c", "pack/d": "d"},
        {"pack/b": None, "tests/test_ok.py": None},
    ):
        assert set(made.shell("ls", edits).stdout.split()) <= {"tests"}


def test_a_tree_arrives_as_a_checkout_would_hold_it(project):
    made = project(
        {
            ".gitattributes": "*.bat eol=crlf\nkept export-ignore\n",
            "kept": "kept\n",
            "old/deep/file": "",
            "é b.bat": "a\n",
        }
    )
    assert made.shell("cat kept *.bat", {"é b.bat": "b\n"}).stdout == "kept\nb\r\n"
    assert made.shell("cat old", {"old/deep/file": None, "old": "file"}).stdout == "file"
    link = {"link": Entry(SYMLINK, made.repository.store(b"kept"))}
    tree = made.repository.edit(base_of(made.repository).tree, link)
    assert made.runner.execute(tree, [Command(argv=("readlink", "link"))])[0].stdout == "kept\n"


def test_every_command_gets_a_run_with_its_own_inputs(project):
    made = project(
        {"app.py": "print(input(), open(__import__('sys').argv[1]).read())"},
        limits={"test_seconds": 3},
    )
    runs = made.runner.execute(
        base_of(made.repository).tree,
        [
            Command(
                argv=("python", "-m", "app", "/probe/in/a"), files={"in/a": "file"}, stdin="line\n"
            ),
            Command(argv=("ls", "/probe", "-A")),
            Command(argv=("sleep", "60")),
            Command(argv=("no-such-program",)),
        ],
    )
    assert [(run.ending, run.exit_code, run.stdout) for run in runs] == [
        ("finished", 0, "line file\n"),
        ("finished", 0, ""),
        ("timed_out", None, ""),
        ("finished", 127, ""),
    ]


def test_a_command_sees_the_project_and_no_runner_or_variable_of_the_host(project, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "a-key-of-the-host")
    show = "import os, sys, app\nprint(app.__file__)\nsys.exit(str(list(os.environ)))\n"
    run = project({"app.py": "", "tools/show.py": show}).shell("python tools/show.py")
    assert (run.exit_code, run.stdout, "'HOME'" in run.stderr) == (1, "/repo/app.py\n", True)
    assert "KEY" not in run.stderr and "PYTEST" not in run.stderr


def test_an_edit_command_returns_the_tree_that_it_leaves(project):
    made = project({"old": "", "changed": "a\n"})
    base = base_of(made.repository).tree

    def edit(script, **options):
        asked = {"tree": base, "argv": ("sh", "-c", script), "seconds": 60} | options
        return made.runner.run_edit(EditCommand(**asked))

    edits = {"old": None, "changed": "b\n", "new": "c\n"}
    assert edit("rm old; echo b >changed; echo c >new").tree == tree_with(made.repository, edits)
    assert edit("rm old", collect=False).tree == base
    failed = [edit("echo no >&2; exit 3"), edit("sleep 600", seconds=0.5)]
    assert [(result.tree, result.failure) for result in failed] == [
        (None, "exited with 3.\nno"),
        (None, "ran out of time."),
    ]


def test_threads_do_not_disturb_each_other(project):
    made = project()
    with ThreadPoolExecutor() as pool:
        runs = pool.map(lambda text: made.shell("sleep 0.3; cat data", {"data": text}), "ab")
    assert [run.stdout for run in runs] == ["a", "b"]


def test_the_key_changes_with_what_results_depend_on(project):
    def key(files=None, **options):
        return project(files, **options).runner.environment.key

    assert key() == key({"app.py": ""}, limits={"test_seconds": 9}) != key(hidden=("a",))


def test_cancelling_a_branch_spares_the_runner(project):
    made = project({"tests/test_ok.py": PASSING})
    branch, tree = made.runner.branch(), base_of(made.repository).tree
    threading.Timer(1, branch.cancel).start()
    for _ in range(2):
        with pytest.raises(Cancelled):
            branch.execute(tree, [Command(argv=("sleep", "600"))])
    assert made.test().ending == "finished"


def test_no_more_marks_are_read_than_were_asked_for(project):
    writes = running("os.chdir('../run/patchwarden'); open('marks', 'w').write('01x1' + '1' * 999)")
    assert project().test(writes, marks=4).marks == (1, 3)
