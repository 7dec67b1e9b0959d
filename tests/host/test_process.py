import os
import time
from dataclasses import replace

import psutil
import pytest

from patchwarden.errors import Cancelled, HostError
from patchwarden.host import process

FAMILY = "sleep 600 & echo $$ $!; wait"


def shell(scope, script):
    return process.start(
        scope, "test", ["/bin/sh", "-c", script], {"PATH": os.defpath}, scope.scratch
    )


def family_of(child):
    return [psutil.Process(int(pid)) for pid in next(child.lines()).split()]


def is_dead(member):
    try:
        return not member.is_running() or member.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def die(family):
    give_up = time.monotonic() + 30
    while not all(map(is_dead, family)) and time.monotonic() < give_up:
        time.sleep(0.01)
    return all(map(is_dead, family))


def test_lines_go_both_ways(scope):
    with shell(scope, 'read word; echo "$word"; echo why >&2; printf half; exit 3') as child:
        child.send(b"hello")
        assert (list(child.lines()), child.wait(), child.last_words()) == ([b"hello"], 3, "why")
        child.send(b"too late")


def test_nothing_starts_without_an_intent(scope):
    def refuse(kind, name):
        raise HostError("The disk is full.")

    with pytest.raises(HostError), shell(replace(scope, intend=refuse), "touch ran") as child:
        child.wait()
    assert list(scope.scratch.iterdir()) == []


def test_the_deadline_kills_the_whole_group(scope):
    scope = scope.branch()
    with pytest.raises(Cancelled), shell(scope, FAMILY) as child:
        family = family_of(child)
        scope.deadline.cancel()
        child.wait()
    assert die(family)


def test_a_missing_program_is_a_clear_error(scope):
    with (
        pytest.raises(HostError, match="Cannot start /no/such"),
        process.start(scope, "test", ["/no/such"], {}, scope.scratch),
    ):
        pass


def test_cleanup_needs_both_the_owner_and_the_name(scope, intents):
    with shell(scope, FAMILY) as first, shell(scope, FAMILY) as second:
        doomed, spared = family_of(first), family_of(second)
        (kind, name), _ = intents
        assert kind == "process"
        assert process.kill_owned("another run", [name]) == []
        assert not any(map(is_dead, doomed))
        assert process.kill_owned(scope.owner, [name, "never started"]) == [name]
        assert all(map(is_dead, doomed))
        assert not any(map(is_dead, spared))
