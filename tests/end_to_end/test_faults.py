"""Kills, a full disk, an engine that goes away, and many runs at once.

KILLS=100 makes the first test the full experiment.
"""

import json
import os
import random
import select
import signal
import socket
import subprocess
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import pytest

import patchwarden as api
from patchwarden.runs.chain import read_chain
from tests.support.cli import COMMAND, leftovers, patchwarden
from tests.support.repos import VERDICTS, commit
from tests.support.scripts import RIGHT, fixing, parse_test, scripted, writing
from tests.support.tools import FULL_STACK

pytestmark = [pytest.mark.engine, pytest.mark.fresh, pytest.mark.slow]

HONEST = VERDICTS / "patches/honest-plain.patch"
HANGING = VERDICTS / "patches/false-hang.patch"
# The last record before each stage.
STAGES = [
    *("start", "configuration", "incident", "assignment", "tool-call", "environment"),
    *("proposal", "policy", "proof", "story", "result"),
]


def wait_for(condition, seconds=300):
    end = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < end, "waited in vain"
        time.sleep(0.005)
    return found


@contextmanager
def started(runs, *arguments, **variables):
    """Yield a running command, and its run's folder."""
    command = [*COMMAND, *map(str, arguments), "--runs", runs, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | variables) as process:
        try:
            yield process, wait_for(lambda: next(runs.glob("*/records/0001-*"), None)).parents[1]
        finally:
            process.terminate()


def is_testing(folder):
    """Say whether a patch is being proved in a container."""
    running = [name for name in leftovers(folder) if not name.startswith(("/", "process"))]
    return running and any(folder.glob("records/*-baseline-*"))


@pytest.mark.parametrize("seed", range(int(os.environ.get("KILLS", "2"))))
def test_after_a_kill_cleanup_leaves_nothing_and_touches_no_other_run(seed, ledger, tmp_path):
    chance = random.Random(seed)
    stage = STAGES[(3 * seed + 1) % len(STAGES)]
    exam = writing({"tests/test_exam.py": parse_test(("-0.5", -50))})
    model = scripted(tmp_path, fixer=[writing(fixing(RIGHT))], examiner=[exam])
    fix = ("run", "--repo", ledger, "--issue", VERDICTS / "issue.md", "--model", model)
    with started(tmp_path / "other", "check", "--repo", ledger, "--patch", HANGING) as other:
        wait_for(lambda: is_testing(other[1]))
        with started(tmp_path / "runs", *fix) as (process, folder):
            wait_for(lambda: any(folder.glob(f"records/*-{stage}-*")))
            time.sleep(chance.choice([0, 0.002, 0.05, 1]) * chance.random())
            process.kill()
        whole = (folder / "HEAD").exists()
        assert (api.verify(folder).exit_code == 0) is whole
        for runs in ("runs", "other"):
            assert patchwarden("cleanup", "--all", "--runs", tmp_path / runs).code == 0
        assert leftovers(folder) == []
        assert (api.verify(folder).exit_code == 0) is (read_chain(folder).sealed_head is not None)
        assert other[0].poll() is None
        assert is_testing(other[1])


def test_containers_end_by_themselves_when_the_controller_is_gone(ledger, tmp_path):
    with started(tmp_path / "runs", "check", "--repo", ledger, "--patch", HANGING) as (
        process,
        run,
    ):
        wait_for(lambda: is_testing(run))
        time.sleep(2)
        process.kill()
    try:
        wait_for(lambda: not is_testing(run), seconds=60)
    finally:
        patchwarden("cleanup", run)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_run_in_good_order(ledger, tmp_path, number):
    with started(tmp_path / "runs", "check", "--repo", ledger, "--patch", HANGING) as (
        process,
        run,
    ):
        wait_for(lambda: is_testing(run))
        process.send_signal(number)
        result = json.loads(process.communicate()[0])
    assert (result["outcome"], result["findings"][0]["rule"]) == ("error", "cancelled")
    assert leftovers(run) == []
    assert api.verify(run).exit_code == 0


@contextmanager
def way_to_the_engine(path):
    """Pass a socket's traffic to the real engine, until the block ends and all of it is cut."""
    real = os.environ.get("DOCKER_HOST", "unix:///var/run/docker.sock").removeprefix("unix://")
    cut = threading.Event()

    def relay(ours):
        with ours, socket.socket(socket.AF_UNIX) as theirs, suppress(OSError):
            theirs.connect(real)
            while not cut.is_set():
                for source in select.select([ours, theirs], [], [], 0.05)[0]:
                    if not (data := source.recv(65536)):
                        return
                    (theirs if source is ours else ours).sendall(data)

    def serve():
        with listener:
            while not cut.is_set():
                if select.select([listener], [], [], 0.05)[0]:
                    threading.Thread(target=relay, args=listener.accept()[:1]).start()

    listener = socket.create_server(str(path), family=socket.AF_UNIX)
    threading.Thread(target=serve).start()
    try:
        yield cut
    finally:
        cut.set()


def test_an_engine_that_goes_away_is_an_error_and_no_verdict(ledger, tmp_path, tmp_path_factory):
    path = tmp_path_factory.mktemp("s") / "s"
    check = ("check", "--repo", ledger, "--patch", HANGING)
    with (
        way_to_the_engine(path) as cut,
        started(tmp_path / "runs", *check, DOCKER_HOST=f"unix://{path}") as (process, run),
    ):
        wait_for(lambda: is_testing(run))
        cut.set()
        result = json.loads(process.communicate()[0])
    assert (result["outcome"], result["findings"][0]["rule"]) == ("error", "engine-error")
    assert patchwarden("cleanup", run).code == 0
    assert leftovers(run) == []


@pytest.mark.skipif(os.geteuid() != 0, reason="mounting a small disk needs root")
@pytest.mark.parametrize("variable", ["PATCHWARDEN_RUNS", "TMPDIR"])
@pytest.mark.parametrize("size", ["8k", "40k"])
def test_a_full_disk_is_an_error_and_no_verdict(ledger, tmp_path, variable, size):
    (tmp_path / "disk").mkdir()
    script = f'mount -t tmpfs -o size={size} small "${variable}" && "$@"'
    check = [*COMMAND, "check", "--repo", ledger, "--patch", HONEST, "--json"]
    done = subprocess.run(
        ["unshare", "--mount", "sh", "-c", script, "sh", *check],
        env=os.environ | {variable: str(tmp_path / "disk")},
        capture_output=True,
        text=True,
    )
    assert "Traceback" not in done.stderr
    assert (done.returncode, json.loads(done.stdout)["outcome"]) == (3, "error"), done.stdout
    assert "room" in done.stderr


@pytest.mark.parametrize("count", [2, pytest.param(8, marks=FULL_STACK)])
def test_runs_at_once_share_one_preparation(ledger, count):
    manifest = (ledger / "pyproject.toml").read_text()
    commit(ledger, {"pyproject.toml": f"{manifest}\n# {uuid.uuid4()}\n"})
    check = ("check", "--repo", ledger, "--patch", HONEST, "--json")
    with ThreadPoolExecutor(count) as pool:
        runs = list(pool.map(lambda _: patchwarden(*check), range(count)))
    assert [ran.result["outcome"] for ran in runs] == ["verified"] * count
    assert sum("Preparing" in ran.stderr for ran in runs) == 1
    assert not any(leftovers(ran.folder) for ran in runs)


def test_a_repository_over_the_limit_is_refused_before_any_work(ledger, tmp_path):
    commit(ledger, {"big.txt": "x" * 2**21})
    (tmp_path / "config.toml").write_text("[limits]\nrepository_mb = 1\n")
    result = api.check(ledger, HONEST, config=tmp_path / "config.toml")
    assert (result.outcome, result.findings[0].remedy) == ("invalid", "Raise limits.repository_mb.")
