import json
import os
import signal
import socket
import subprocess
import sys

import pytest

import patchwarden
from patchwarden.errors import Cancelled
from patchwarden.host.deadline import Deadline, cancel_on_signals
from patchwarden.host.git import GitFailed
from patchwarden.runs.context import Options
from patchwarden.runs.lifecycle import start_run
from tests.support.cli import COMMAND

INT, TERM, HUP = signal.SIGINT, signal.SIGTERM, signal.SIGHUP

RUN = """
import os, signal, sys, time
from pathlib import Path
from patchwarden.runs.context import Conclusion, Options
from patchwarden.runs.lifecycle import start_run
signal.signal(signal.SIGHUP, signal.SIG_DFL)
def flow(run):
    for number in sys.argv[2:]:
        signal.raise_signal(int(number))
    run.scope.deadline.check()
    return Conclusion("done")
print(start_run("check", Options(Path(sys.argv[1])), flow).to_json().decode())
"""


@pytest.mark.parametrize("numbers", [[HUP], [TERM, TERM], [INT, INT], [INT, TERM, HUP]])
def test_signals_cancel_a_run_and_leave_nothing(ledger, tmp_path, numbers):
    (tmp_path / "tmp").mkdir()
    command = [sys.executable, "-c", RUN, ledger, *(str(int(number)) for number in numbers)]
    said = subprocess.check_output(command, env=os.environ | {"TMPDIR": str(tmp_path / "tmp")})
    assert [finding["rule"] for finding in json.loads(said)["findings"]] == ["cancelled"]
    assert list((tmp_path / "tmp").iterdir()) == []


def test_a_late_second_interrupt_ends_a_stuck_run(ledger):
    stuck = RUN.replace("int(number))", "int(number)); time.sleep(1.1)")
    assert subprocess.run([sys.executable, "-c", stuck, ledger, "2", "2"]).returncode == -INT


def test_a_child_that_the_same_signal_killed_is_not_blamed(ledger):
    def flow(run):
        signal.raise_signal(TERM)
        raise GitFailed("archive", "")

    assert [finding.rule for finding in start_run("check", Options(ledger), flow).findings] == [
        "cancelled"
    ]


def test_under_nohup_a_hangup_is_ignored():
    before, deadline = signal.signal(HUP, signal.SIG_IGN), Deadline()
    try:
        with cancel_on_signals(deadline):
            assert signal.getsignal(HUP) is signal.SIG_IGN
    finally:
        signal.signal(HUP, before)


def test_after_a_signal_the_next_run_does_not_start():
    following = Deadline()
    with cancel_on_signals(Deadline()):
        with cancel_on_signals(Deadline()):
            signal.raise_signal(TERM)
        with cancel_on_signals(following), pytest.raises(Cancelled):
            following.check()


def test_a_signal_during_delivery_gives_json_and_keeps_the_record(ledger, tmp_path):
    (tmp_path / "empty.patch").write_text("not a patch")
    run = patchwarden.check(ledger, tmp_path / "empty.patch").run
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"http://127.0.0.1:{silent.getsockname()[1]}"
        env = os.environ | {"GITHUB_API_URL": address, "GITHUB_TOKEN": "made-up-token"}
        words = ["deliver", run, "--repository", "a/b", "--issue-number", "1", "--json"]
        silent.settimeout(120)
        with (
            subprocess.Popen([*COMMAND, *words], stdout=subprocess.PIPE, env=env) as process,
            silent.accept()[0],
        ):
            process.terminate()
            process.terminate()
            result = json.loads(process.communicate()[0])
    assert (process.returncode, result["findings"][0]["rule"]) == (3, "cancelled")
    assert patchwarden.verify(run).exit_code == 0
