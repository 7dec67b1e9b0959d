import json
import subprocess
import sys
import threading
import time
from dataclasses import replace

import pytest

from patchwarden.errors import Cancelled, EngineError
from patchwarden.sandbox.confinement import Confinement
from patchwarden.sandbox.container import sandbox
from patchwarden.sandbox.engine import Engine
from tests.support.runners import containers_of

pytestmark = pytest.mark.engine

RULES = Confinement(user="10001:10001", memory_mb=64, processes=64, tmpfs={"/tmp": "mode=1777"})


@pytest.fixture
def engine():
    return Engine.connect()


@pytest.fixture
def image(engine):
    return next(t for t in engine.tags() if t.startswith(("patchwarden-base/python:", "python:")))


@pytest.fixture
def box(scope, engine, image):
    with sandbox(scope, engine, "test", image, RULES) as started:
        yield started
    assert not containers_of(scope)


def eventually_gone(scope):
    for _ in range(300):
        if not containers_of(scope):
            return True
        time.sleep(0.1)
    return False


def test_a_script_gives_both_streams_and_its_exit_code(box):
    outcome = box.run("printf '%s' \"it's\n\\\\n\"\nprintf err >&2; exit 7", 30, 1000)
    assert outcome[:4] == (None, 7, b"it's\n\\n", b"err")


def test_the_intent_comes_before_the_container(scope, engine, image):
    seen = []
    watched = replace(scope, intend=lambda kind, name: seen.append((name, containers_of(scope))))
    with sandbox(watched, engine, "test", image, RULES) as box:
        assert seen == [(box.name, [])]


@pytest.mark.parametrize(
    ("script", "seconds", "stop"),
    [
        ("sleep 60", 0.3, "timed_out"),
        ("kill -STOP -1; sleep 60", 0.3, "timed_out"),
        ("yes", 60, "output_limit"),
        ("yes >&2", 60, "output_limit"),
        ("head -c 100001 /dev/zero", 60, "output_limit"),
        ("python3 -c \"b'x' * 2**28\"", 60, "out_of_memory"),
        ("python3 -c \"b'x' * 2**28\"; exit 0", 60, "out_of_memory"),
        ("cat /dev/zero >/tmp/flood", 60, "out_of_memory"),
    ],
)
def test_limits_are_told_apart(box, script, seconds, stop):
    assert box.run(script, seconds, 100_000).stop == stop


def test_a_kill_from_inside_is_no_memory_kill_and_no_engine_failure(box):
    outcome = box.run("kill -INT 1; kill -USR1 1; kill -9 1; kill -9 $$", 30, 1000)
    assert (outcome.stop, outcome.exit_code) == (None, 137)


def test_no_process_outlives_its_script(box):
    box.run("setsid sh -c 'sleep 0.2; touch /tmp/late' >/dev/null 2>&1 &", 30, 1000)
    assert box.run("sleep 0.5; ls /tmp", 30, 1000).stdout == b""


def test_an_interrupt_is_not_ignored(box):
    assert box.run("sh -c 'kill -INT $$; echo ignored'", 30, 1000).stdout == b""


def test_files_arrive_whole(box):
    content = bytes(range(256)) * 8000
    box.write({"/tmp/a b/é\n": content})
    assert box.read("/tmp/a b/é\n", 1 << 22) == content
    assert box.read("/tmp/a b/é\n", 10) == content[:10]


@pytest.mark.parametrize("make", ["ln -s /etc/passwd", "mkfifo", "mkdir", "true"])
def test_only_a_regular_file_is_read(box, make):
    box.run(f"{make} /tmp/report", 30, 1000)
    assert box.read("/tmp/report", 100) is None


def test_a_container_removed_from_outside_is_an_engine_error(box, engine):
    threading.Timer(0.3, engine.remove, [box.name]).start()
    with pytest.raises(EngineError):
        box.run("sleep 60", 60, 1000)


def test_cancelling_ends_the_wait(box, scope):
    threading.Timer(0.3, scope.deadline.cancel).start()
    with pytest.raises(Cancelled):
        box.run("sleep 600", 600, 1000)


def test_a_failed_start_leaves_nothing(scope, engine, image):
    with pytest.raises(EngineError), sandbox(scope, engine, "t", image, Confinement(user="absent")):
        pass
    assert not containers_of(scope)


def test_a_missing_image_is_not_pulled(scope, engine):
    with (
        pytest.raises(EngineError, match="No such image"),
        sandbox(scope, engine, "test", "sha256:" + "0" * 64, RULES),
    ):
        pass


def test_an_idle_container_ends_by_itself(scope, engine, image):
    with sandbox(scope, engine, "test", image, replace(RULES, idle_seconds=1)) as box:
        box.write({"/tmp/a": b""})
        assert eventually_gone(scope)


CONTROLLER = """
import os, sys, threading
from pathlib import Path
from patchwarden.host.deadline import Deadline
from patchwarden.sandbox.engine import Engine
from patchwarden.sandbox.confinement import Confinement
from patchwarden.sandbox.container import sandbox
from patchwarden.host.scope import Scope
scope = Scope(sys.argv[1], Path(), Path(), Deadline(), None, lambda *_: None, print)
with sandbox(scope, Engine.connect(), "test", sys.argv[2], Confinement(user="10001")) as box:
    threading.Timer(0.5, os._exit, [9]).start()
    box.run("sleep 600", 600, 1000)
"""


def test_a_container_removes_itself_when_the_controller_dies(scope, image):
    assert subprocess.run([sys.executable, "-c", CONTROLLER, scope.owner, image]).returncode == 9
    assert eventually_gone(scope)


def test_cleanup_removes_only_what_is_both_named_and_owned(scope, engine, image):
    with (
        sandbox(scope, engine, "named", image, RULES) as named,
        sandbox(scope, engine, "other", image, RULES) as other,
    ):
        assert engine.remove_owned("a-stranger", [named.name]) == []
        assert engine.remove_owned(scope.owner, [named.name, "absent"]) == [named.name]
        assert [found["Names"] for found in containers_of(scope)] == [[f"/{other.name}"]]


def with_host_config(monkeypatch, **more):
    usual = Confinement.host_config
    monkeypatch.setattr(Confinement, "host_config", lambda self: usual(self) | more)


@pytest.mark.parametrize("error", [1, 13], ids=["EPERM", "EACCES"])
def test_a_profile_that_forbids_signals_is_named(scope, engine, image, monkeypatch, error):
    rule = {"names": ["kill"], "action": "SCMP_ACT_ERRNO", "errnoRet": error}
    profile = json.dumps({"defaultAction": "SCMP_ACT_ALLOW", "syscalls": [rule]})
    with_host_config(monkeypatch, SecurityOpt=[f"seccomp={profile}"])
    with (
        pytest.raises(EngineError, match=r"may not send signals.*AppArmor"),
        sandbox(scope, engine, "test", image, RULES),
    ):
        pass
    assert not containers_of(scope)


def test_open_files_are_not_left_at_the_engine_s_default(scope, engine, image, monkeypatch):
    with_host_config(monkeypatch, Ulimits=[{"Name": "nofile", "Soft": 1024, "Hard": 4096}])
    with sandbox(scope, engine, "test", image, RULES) as box:
        assert box.run("ulimit -n", 30, 100).stdout == b"4096\n"


def test_missing_commands_are_listed(box):
    assert box.lacks(["tar", "no-such-tool"]) == ["no-such-tool"]
