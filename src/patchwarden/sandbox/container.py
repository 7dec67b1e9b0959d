"""A container that takes orders over one connection, and does not outlive it.

Files travel over that connection too, so nothing of the host is ever mounted.
"""

import io
import math
import os
import re
import shlex
import tarfile
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib.resources import files
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple

from patchwarden.errors import EngineError
from patchwarden.host.scope import OWNER_LABEL, Scope
from patchwarden.sandbox.channel import ContainerChannel, Hangup
from patchwarden.sandbox.confinement import Confinement
from patchwarden.sandbox.engine import Engine, engine_errors, with_deadline

Stop = Literal["timed_out", "out_of_memory", "output_limit"]

_GRACE_SECONDS = 3
_CHORE_SECONDS = 300
_CHORE_BYTES = 1 << 16
_TAIL = 4096


class ScriptResult(NamedTuple):
    """How a script in a container ended, and what it printed. `stop` is a limit that it met."""

    stop: Stop | None
    exit_code: int | None
    stdout: bytes = b""
    stderr: bytes = b""
    seconds: float = 0.0

    @property
    def ok(self) -> bool:
        return self.stop is None and self.exit_code == 0


class Exhausted(Exception):
    """What ran in the container left it unable to take another order."""

    def __init__(self, stop: Stop) -> None:
        super().__init__(stop)
        self.stop: Stop = stop


class Sandbox:
    """For one thread. The other end is supervisor.sh."""

    def __init__(self, scope: Scope, engine: Engine, name: str, channel: ContainerChannel) -> None:
        self.name = name
        self._scope = scope
        self._engine = engine
        self._channel = channel
        self._password = uuid.uuid4().hex
        self._greeting = f"{self._password}\n"
        self._born = time.time()
        self._memory_kills = 0
        self._lost: Stop | None = None

    def require_signals(self) -> None:
        if not self._chore("may_signal").ok:
            raise EngineError(
                "Processes in a container may not send signals, so no test could be stopped. "
                "A security profile forbids it, as AppArmor does on some Ubuntu 26.04 kernels.",
                "On GitHub, use `runs-on: ubuntu-24.04`. On your own machine, update the kernel "
                "and Docker, or let the engine's AppArmor or seccomp profile allow `kill`.",
            )

    def lacks(self, commands: Iterable[str]) -> list[str]:
        """Return those of the commands that the image does not have."""
        order = f"for c in {shlex.join(commands)}; do command -v $c >/dev/null || echo $c; done"
        return self._chore(order).stdout.decode(errors="replace").split()

    def run(self, script: str, seconds: float, output_bytes: int) -> ScriptResult:
        """Run a shell script, then end every process in the container."""
        order = f"run {math.ceil(seconds) + _GRACE_SECONDS} {_quote(script)}"
        return self._order(order, seconds, output_bytes)

    def start(self, script: str) -> None:
        """Leave a shell script running. A later `run` ends it, and `attempt` does not."""
        self._chore(f"sh -c {_quote(script)} >/dev/null 3<&- 4>&- &")

    def attempt(self, script: str, seconds: float) -> ScriptResult:
        """Run a short shell script beside what `start` left running."""
        order = f"attempt {math.ceil(seconds)} {_quote(script)}"
        return self._order(order, seconds + _GRACE_SECONDS, _CHORE_BYTES)

    def unpack(self, tar: Path | bytes, folder: str) -> None:
        size = len(tar) if isinstance(tar, bytes) else tar.stat().st_size
        with io.BytesIO(tar) if isinstance(tar, bytes) else tar.open("rb") as source:
            said = self._chore(f"unpack {size} {_quote(folder)}", source).stdout
        if said:
            raise EngineError(
                f"Files could not be copied into a container: {said.decode(errors='replace')}",
                "Check that the image has `tar`, and that the engine's disk has room.",
            )

    def write(self, contents: Mapping[str, bytes]) -> None:
        """Write files, given by their absolute paths."""
        buffer = io.BytesIO()
        with tarfile.open(fileobj=buffer, mode="w", format=tarfile.GNU_FORMAT) as tar:
            for path, content in contents.items():
                member = tarfile.TarInfo(path.lstrip("/"))
                member.size, member.mtime = len(content), int(time.time())
                tar.addfile(member, io.BytesIO(content))
        if contents:
            self.unpack(buffer.getvalue(), "/")

    def read(self, path: str, limit: int) -> bytes | None:
        """Return at most `limit` bytes of a regular file, or None if it is anything else."""
        name = _quote(path)
        order = f"[ -f {name} ] && [ ! -L {name} ] && head -c {limit} {name}"
        outcome = self._chore(order, output_bytes=limit)
        return outcome.stdout if outcome.ok else None

    def _chore(
        self, order: str, source: BinaryIO | None = None, output_bytes: int = _CHORE_BYTES
    ) -> ScriptResult:
        outcome = self._order(order, _CHORE_SECONDS, output_bytes, source)
        if outcome.stop:
            raise Exhausted(outcome.stop)
        return outcome

    def _order(
        self, order: str, seconds: float, output_bytes: int, source: BinaryIO | None = None
    ) -> ScriptResult:
        if self._lost:
            raise Exhausted(self._lost)
        reply = _Reply(seconds, output_bytes)

        def check() -> None:
            self._scope.deadline.check()
            if reply.overdue():
                raise Exhausted(reply.stop or "timed_out")

        line = f"{self._greeting}{self._password} {reply.mark} {order}\n"
        self._greeting = ""
        try:
            self._channel.send(os.fsencode(line), check)
            while source and (chunk := source.read(1 << 18)):
                self._channel.send(chunk, check)
            while not reply.complete():
                check()
                if reply.meets_limit():
                    self._channel.send(b"\n", check)
                self._channel.receive(reply.stdout, reply.stderr)
        except Exhausted as error:
            self._lost = reply.stop = error.stop
        except Hangup:
            self._lost = reply.stop = self._why_gone(reply)
        if reply.memory_kills > self._memory_kills:
            self._memory_kills, reply.stop = reply.memory_kills, "out_of_memory"
        return reply.outcome()

    def _why_gone(self, reply: "_Reply") -> Stop:
        if self._engine.ran_out_of_memory(self.name, self._born):
            return "out_of_memory"
        said = bytes(reply.stderr[-300:]).decode(errors="replace").strip()
        raise EngineError(
            f"The container {self.name} was stopped from outside. {said}".strip(),
            "Check that the engine is running, then try again.",
        )


class _Reply:
    """What one order prints, up to the mark that the supervisor puts on both streams."""

    def __init__(self, seconds: float, limit: int) -> None:
        self.mark = uuid.uuid4().hex
        self.stdout, self.stderr = bytearray(), bytearray()
        self.stop: Stop | None = None
        self.memory_kills = 0
        self._closing = re.compile(self.mark.encode() + rb" (\d{1,3}) (\d{1,9})\n\Z")
        self._exit_code: int | None = None
        self._limit = limit
        self._start = time.monotonic()
        self._end = self._start + seconds

    def complete(self) -> bool:
        closing = self._closing.search(bytes(self.stdout[-64:]))
        if not closing or not self.stderr.endswith(f"{self.mark}\n".encode()):
            return False
        self._exit_code, self.memory_kills = int(closing[1]), int(closing[2])
        del self.stdout[-len(closing[0]) :], self.stderr[-len(self.mark) - 1 :]
        if len(self.stdout) + len(self.stderr) > self._limit:
            self.stop = self.stop or "output_limit"
        return True

    def meets_limit(self) -> bool:
        """Say, once only, that the order must be stopped."""
        if self.stop:
            del self.stdout[:-_TAIL], self.stderr[:-_TAIL]
            return False
        if len(self.stdout) + len(self.stderr) > self._limit + _TAIL:
            self.stop = "output_limit"
        elif time.monotonic() > self._end:
            self.stop = "timed_out"
        else:
            return False
        self._end = time.monotonic()
        return True

    def overdue(self) -> bool:
        return time.monotonic() > self._end + _GRACE_SECONDS

    def outcome(self) -> ScriptResult:
        exit_code = None if self.stop else self._exit_code
        seconds = time.monotonic() - self._start
        return ScriptResult(self.stop, exit_code, bytes(self.stdout), bytes(self.stderr), seconds)


@contextmanager
def sandbox(
    scope: Scope, engine: Engine, purpose: str, image: str, confinement: Confinement
) -> Iterator[Sandbox]:
    """Start a container, and remove it whatever happens."""
    scope.deadline.check()
    name = scope.announce("container", purpose)
    supervisor = files(__package__).joinpath("supervisor.sh").read_text()
    config = {
        "Image": image,
        "Entrypoint": ["/bin/sh", "-c", supervisor, "sh"],
        "Cmd": [str(math.ceil(confinement.idle_seconds))],
        "User": confinement.user,
        "Hostname": confinement.hostname,
        "Labels": {OWNER_LABEL: scope.owner},
        "Healthcheck": {"Test": ["NONE"]},
        **dict.fromkeys(("OpenStdin", "StdinOnce", "AttachStdin"), True),
        "HostConfig": confinement.host_config(),
    }
    streams = dict.fromkeys(("stdin", "stdout", "stderr", "stream"), 1)
    channel = None
    try:
        with engine_errors("start a container"):
            # Not given up half-way, or the container could appear after its removal.
            engine.api.create_container_from_config(config, name)  # type: ignore[no-untyped-call]
            channel = ContainerChannel(engine.api.attach_socket(name, streams))
            with_deadline(scope.deadline, lambda: engine.api.start(name))
        box = Sandbox(scope, engine, name, channel)
        box.require_signals()
        yield box
    except BaseException:
        with suppress(EngineError):
            engine.remove(name)
        raise
    else:
        engine.remove(name)
    finally:
        if channel:
            channel.close()


def _quote(text: str) -> str:
    """Quote a word for the supervisor, on one line."""
    return shlex.quote(text.replace("\0", "")).replace("\n", "'\"$NL\"'")
