import threading

import pytest

from patchwarden.errors import Cancelled
from patchwarden.host.repository import SYMLINK, Entry
from patchwarden.records.suite import Command, Selection
from patchwarden.sandbox.engine import Engine
from tests.support.repos import base_of, tree_with
from tests.support.runners import PASSING, PLAIN, containers_of, prepared

pytestmark = pytest.mark.engine


@pytest.fixture
def project(scope, repository_of):
    def make(files=None, **options):
        return prepared(scope, repository_of({**PLAIN, **(files or {})}), **options)

    yield make
    assert not containers_of(scope)


def running(body):
    return {"tests/test_new.py": f"import atexit, os\n\ndef test_new():\n    {body}\n"}


def test_a_suite_gives_each_result_and_no_canary(project):
    run = project().test(running("assert 1 == 2"))
    assert (run.ending, run.canaries) == ("finished", True)
    assert [(case.id, case.status) for case in run.cases] == [
        ("tests/test_new.py::test_new", "failed"),
        ("tests/test_ok.py::test_ok", "passed"),
    ]
    assert "1 failed, 1 passed" in run.output


def test_the_container_is_confined(project, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "a-key-of-the-host")
    said = project().shell(
        "id -un; ls /sys/class/net; grep -E 'CapBnd|NoNewPrivs' /proc/self/status;"
        "awk '$2 == \"/\" {print substr($4, 1, 2)}' /proc/mounts;"
        "env | grep -ciE 'key|pytest|cert'"
    )
    assert said.stdout.split() == [
        *("patchwarden", "lo", "CapBnd:", "0000000000000000", "NoNewPrivs:", "1", "ro", "0")
    ]


def test_the_engine_is_given_the_limits_and_no_mount(project, scope):
    made = project(limits={"memory_mb": 200, "processes": 77})
    with made.runner._workplace(base_of(made.repository).tree, 1) as place:
        found = Engine.connect().api.inspect_container(place.box.name)
    config = found["HostConfig"]
    assert (config["Memory"], config["MemorySwap"]) == (200 << 20, 200 << 20)
    assert (config["PidsLimit"], config["LogConfig"]["Type"]) == (77, "none")
    assert found["Mounts"] == []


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


LITTER = """
import os, pathlib

def test_finds_nothing_then_litters():
    assert pathlib.Path("data").read_text() == "as committed"
    pathlib.Path("data").write_text("changed")
    for folder in (".", "/tmp", "/var/tmp", "/dev/shm", pathlib.Path.home()):
        litter = pathlib.Path(folder, "litter")
        litter.mkdir()
        (litter / "file").touch()
        litter.chmod(0)
"""


def test_a_selection_sees_nothing_of_the_one_before(project):
    made = project({"tests/test_ok.py": LITTER, "data": "as committed"})
    runs = made.runner.test(base_of(made.repository).tree, [Selection()] * 2)
    assert [len(run.ids("passed")) for run in runs] == [1, 1]


REPORT = "/run/patchwarden/report"


@pytest.mark.parametrize(
    ("body", "ending", "detail"),
    [
        ("os._exit(0)", "unfinished", "during tests/test_new.py::test_new"),
        ("os.abort()", "unfinished", "signal 6"),
        ("atexit.register(os._exit, 0)", "unfinished", "its report says 1"),
        ("b'x' * 2**29", "out_of_memory", "limits.memory_mb"),
        ("atexit.register(print, 'x' * 2**18)", "output_limit", "limits.output_kb"),
        (f"os.truncate('{REPORT}', 2**40)", "output_limit", "limits.report_kb"),
        (f"open('{REPORT}', 'a').write('[' * 9000)", "unfinished", "malformed"),
        (f"os.remove('{REPORT}'); os.mkfifo('{REPORT}')", "unfinished", "no report"),
    ],
)
def test_a_run_that_does_not_finish_says_why_and_is_the_last(project, body, ending, detail):
    made = project(limits={"memory_mb": 256, "output_kb": 128, "report_kb": 64})
    (run,) = made.runner.test(tree_with(made.repository, running(body)), [Selection()] * 2)
    assert (run.ending, run.cases) == (ending, ())
    assert detail in run.detail


def test_nothing_in_the_tree_stands_in_for_the_runner(project):
    names = ("pytest.py", "sitecustomize.py", "usercustomize.py", "_patchwarden/__init__.py")
    run = project().test(dict.fromkeys(names, "import os\nos._exit(0)\n"))
    assert run.ids("passed") == {"tests/test_ok.py::test_ok"}


def test_every_command_gets_a_run_with_its_own_inputs(project):
    made = project(
        {"app.py": "print(input(), open('/probe/in/a').read())"}, limits={"test_seconds": 3}
    )
    runs = made.runner.execute(
        base_of(made.repository).tree,
        [
            Command(argv=("python", "-m", "app"), files={"in/a": "file"}, stdin="line\n"),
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


def test_a_build_runs_on_each_tree_and_its_failure_is_a_load_failure(project):
    check = "import made\n\ndef test_made():\n    assert made.VALUE == 1\n"
    files = {"tests/test_ok.py": check, "source": "VALUE = 1"}
    made = project(files, environment={"build": "cp source made.py"})
    runs = made.runner.test(base_of(made.repository).tree, [Selection()] * 2)
    assert [len(run.ids("passed")) for run in runs] == [1, 1]
    assert made.test({"source": "VALUE = 2"}).ids("failed")
    broken = made.test({"source": None})
    assert (broken.ending, broken.cases) == ("finished", ())
    assert "The build failed" in broken.load_failures[0].message


def test_cancelling_a_branch_spares_the_bench(project):
    made = project({"tests/test_ok.py": PASSING})
    branch, tree = made.runner.branch(), base_of(made.repository).tree
    threading.Timer(1, branch.cancel).start()
    for _ in range(2):
        with pytest.raises(Cancelled):
            branch.execute(tree, [Command(argv=("sleep", "600"))])
    assert made.test().ending == "finished"
