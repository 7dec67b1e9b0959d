"""What only the real suite runner does. test_suite_runner.py has what the fast one does too."""

import pytest

from patchwarden.records.suite import Selection
from patchwarden.sandbox.engine import Engine
from tests.support.repos import base_of, commit, tree_with
from tests.support.runners import PLAIN, containers_of, prepared

pytestmark = pytest.mark.engine


@pytest.fixture
def project(scope, repository_of):
    def make(files=None, **options):
        return prepared(scope, repository_of({**PLAIN, **(files or {})}), **options)

    yield make
    assert not containers_of(scope)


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


def test_every_writable_folder_is_emptied_between_selections(project):
    made = project({"tests/test_ok.py": LITTER, "data": "as committed"})
    runs = made.runner.test(base_of(made.repository).tree, [Selection()] * 2)
    assert [len(run.ids("passed")) for run in runs] == [1, 1]


def test_a_run_that_takes_too_much_memory_says_so_and_is_the_last(project):
    made = project(limits={"memory_mb": 256})
    tree = tree_with(made.repository, {"tests/test_new.py": "def test_new():\n    b'x' * 2**29\n"})
    (run,) = made.runner.test(tree, [Selection()] * 2)
    assert (run.ending, run.cases) == ("out_of_memory", ())
    assert "limits.memory_mb" in run.detail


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


def test_the_container_feels_like_a_checkout(scope, repository_of):
    repository = repository_of(PLAIN)
    commit(repository.checkout / "vendor/lib", {"inner.txt": "inner\n"})
    commit(repository.checkout)
    image = next(tag for tag in Engine.connect().tags() if "-base/python:" in tag)
    setup = ["git diff-index --quiet HEAD && cp vendor/lib/inner.txt 'vendor/lib/made[1]'"]
    wanted = {"setup": setup, "command": "true", "report": "r.xml", "image": image}
    made = prepared(scope, repository, environment=wanted)
    said = made.shell(
        "git diff-index --quiet HEAD && git status --short && git rev-parse --show-toplevel &&"
        "cat vendor/lib/* &&"
        "python -c 'import socket as s; print(s.gethostbyname(s.gethostname()))'",
        {"new.py": ""},
    )
    assert said.stdout.split() == ["/repo", "inner", "inner", "127.0.0.1"], said.stderr


AS_UNDER_PYTEST = """
import os, sys, __main__

def test_it():
    assert (sys.flags.isolated, sys.flags.hash_randomization, __main__.__spec__) == (0, 0, None)
    assert (os.environ["PYTHONPATH"], sys.argv[1:]) == ("lib", [])
    assert "/run/patchwarden" not in str(sys.path) and "PATCHWARDEN" not in str(os.environ)
"""


def test_pytest_heeds_the_projects_variables_and_shows_none_of_ours(project):
    made = project()
    made.runner._recipe.env.update(PYTHONHASHSEED="0", PYTHONPATH="lib")
    traps = dict.fromkeys(("lib/sitecustomize.py", "lib/pytest.py"), "import os; os._exit(0)")
    run = made.test({"tests/test_ok.py": AS_UNDER_PYTEST, **traps})
    assert run.ids("passed") == {"tests/test_ok.py::test_it"}, run.output
