"""A warm Python behaves as a new one does."""

import subprocess
import sys

import psutil
import pytest

from tests.support.warm import warm_python


@pytest.fixture(scope="module", params=["new", "warm"])
def python(request):
    with warm_python("import json") as command:
        yield command if request.param == "warm" else [sys.executable, "-I", "-c"]


def test_a_program_has_its_callers_streams_variables_and_folder(python, tmp_path):
    code = (
        "import os, sys; print(input(), os.environ['A'], 'PATH' in os.environ, os.getcwd());"
        "sys.exit(sys.argv[1])"
    )
    done = subprocess.run(
        [*python, code, "é b"], input=b"in\n", capture_output=True, env={"A": "1"}, cwd=tmp_path
    )
    assert (done.stdout.decode(), done.stderr.decode()) == (f"in 1 False {tmp_path}\n", "é b\n")


@pytest.mark.parametrize(
    ("code", "status"),
    [("", 0), ("1 / 0", 1), ("atexit.register(os._exit, 7)", 7), ("os.kill(os.getpid(), 15)", -15)],
)
def test_it_ends_as_the_program_does(python, code, status):
    assert subprocess.call([*python, f"import atexit, os\n{code}"]) == status


def test_a_program_sees_nothing_of_the_one_before(python):
    code = "import json; assert not hasattr(json, 'mark'); json.mark = 1"
    assert [subprocess.call([*python, code]) for _ in range(2)] == [0, 0]


def test_killing_the_command_kills_the_program(python):
    code = "import os, time; print(os.getpid(), flush=True); time.sleep(600)"
    with subprocess.Popen([*python, code], stdout=subprocess.PIPE) as command:
        program = psutil.Process(int(command.stdout.readline()))
        command.kill()
    program.wait(60)
    assert not program.is_running()
