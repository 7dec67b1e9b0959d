import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from scripts.tooling import daemon, launch, system
from scripts.tooling.api import Engine, configured_address
from tests.support.repos import ROOT

SCRIPT = ROOT / "scripts/with-engine"
WITH_ENGINE = [SCRIPT, "--images="]

starts_an_engine = pytest.mark.skipif(
    not (system.can_install() and shutil.which("dockerd", path=system.admin_path()))
    or Path("/run/docker.pid").exists(),
    reason="A private engine is for root on Debian or Ubuntu, where no other runs.",
)


def call(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def hold(script="read line"):
    """Start a user of the engine, and wait until its command runs."""
    command = [*WITH_ENGINE, "sh", "-c", f"trap 'exit 42' TERM; echo ready; {script}"]
    user = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    assert user.stdout.readline() == "ready\n"
    return user


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ([], 2, "name the command"),
        (["--images", "cobol", "true"], 2, "'cobol' is not one of python, node"),
        (["no-such-program"], 127, "no-such-program: no such command"),
    ],
)
def test_bad_arguments_get_a_message(arguments, code, message):
    done = call(SCRIPT, *arguments)
    assert (done.returncode, done.stdout) == (code, "")
    assert message in done.stderr


def test_a_script_runs_through_a_link_from_a_path_with_spaces(tmp_path):
    shutil.copytree(ROOT / "scripts", tmp_path / "my clone/scripts")
    (tmp_path / "link").symlink_to(tmp_path / "my clone/scripts/with-engine")
    assert "usage: scripts/with-engine" in call("./link", "--help", cwd=tmp_path).stdout


def test_where_it_cannot_install_it_says_what_to_and_runs_nothing(monkeypatch, tmp_path):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    with pytest.raises(system.SetupError, match=r"(?s)missing\.sock.*apt-get install docker\.io"):
        launch.with_engine(["touch", str(tmp_path / "ran")], [])
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("address", ["nonsense", "unix://", "unix:///" + "x" * 200, "tcp://a:b"])
def test_a_malformed_address_is_no_engine(address):
    assert not Engine(address).answers()


@pytest.mark.engine
def test_an_engine_that_answers_is_used_in_silence(tmp_path):
    script = 'cat; echo "$DOCKER_HOST $PWD $1"; yes | head -n 1; exit 7'
    done = call(*WITH_ENGINE, "sh", "-c", script, "sh", "--a b", input="in\n", cwd=tmp_path)
    assert done.stdout == f"in\n{configured_address()} {tmp_path} --a b\ny\n"
    assert (done.returncode, done.stderr) == (7, "")


@pytest.mark.slow
@starts_an_engine
def test_the_last_user_stops_the_private_engine(monkeypatch):
    monkeypatch.delenv("PATCHWARDEN_PULL")
    engine = Engine(daemon.address())
    with hold() as first, hold("while :; do sleep 0.1; done") as second:
        try:
            script = 'cat; echo "$DOCKER_HOST $PATCHWARDEN_PULL"; exit 7'
            nested = call(*WITH_ENGINE, *WITH_ENGINE, "sh", "-c", script, input="in\n")
            assert (nested.returncode, nested.stdout) == (7, f"in\n{engine.address} never\n")
            first.communicate("\n")
            assert engine.answers()
        finally:
            second.send_signal(signal.SIGTERM)
        assert second.wait() == 42
    assert not Path(engine.address.removeprefix("unix://")).parent.exists()


@pytest.mark.slow
@starts_an_engine
def test_the_private_engine_stops_when_its_user_is_killed():
    folder = Path(daemon.address().removeprefix("unix://")).parent
    with hold() as user:
        assert folder.exists()
        user.kill()
    deadline = time.monotonic() + 120
    while folder.exists() and time.monotonic() < deadline:
        time.sleep(0.1)
    assert not folder.exists()
