"""Child processes that carry their owner's mark, and that never outlive their use."""

import os
import selectors
import signal
import subprocess
import tempfile
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import psutil

from patchwarden.errors import HostError
from patchwarden.host.deadline import POLL_SECONDS, Deadline
from patchwarden.host.scope import Scope

# A process is marked in its environment: its children inherit that, and no pid need be recorded.
OWNER_VARIABLE = "PATCHWARDEN_PROCESS_OWNER"
NAME_VARIABLE = "PATCHWARDEN_PROCESS_NAME"

_LONGEST_LINE = 32 * 1024 * 1024
_LAST_WORDS = 1500


class Process:
    """A running child. Every wait on it ends with the deadline."""

    def __init__(self, child: subprocess.Popen[bytes], log: IO[bytes], deadline: Deadline) -> None:
        self._child = child
        self._log = log
        self._deadline = deadline

    def lines(self) -> Iterator[bytes]:
        """Yield each whole line of its output as it comes."""
        assert self._child.stdout
        pending = b""
        with selectors.DefaultSelector() as selector:
            selector.register(self._child.stdout, selectors.EVENT_READ)
            while True:
                self._deadline.check()
                if not selector.select(POLL_SECONDS):
                    continue
                if not (chunk := os.read(self._child.stdout.fileno(), 1 << 16)):
                    return
                *whole, pending = (pending + chunk).split(b"\n")
                yield from whole
                if len(pending) > _LONGEST_LINE:
                    raise HostError("A child process printed a line without end.")

    def send(self, line: bytes) -> None:
        """Write a short line to its input. If it has ended, `lines` will show that."""
        assert self._child.stdin
        with suppress(BrokenPipeError):
            self._child.stdin.write(line + b"\n")

    def wait(self) -> int:
        """Return its exit status, or the negative of the signal that killed it."""
        while True:
            self._deadline.check()
            with suppress(subprocess.TimeoutExpired):
                return self._child.wait(POLL_SECONDS)

    def last_words(self) -> str:
        """Return the last whole lines of its standard error."""
        start = max(0, os.fstat(self._log.fileno()).st_size - _LAST_WORDS)
        tail = os.pread(self._log.fileno(), _LAST_WORDS, start).decode(errors="replace")
        # Half a secret would escape redaction, so a line that was cut is dropped.
        return (tail.partition("\n")[2] if start else tail).strip()


@contextmanager
def start(
    scope: Scope, purpose: str, command: Sequence[str], env: Mapping[str, str], cwd: Path
) -> Iterator[Process]:
    """Run a command with exactly this environment, and kill its process group on the way out."""
    scope.deadline.check()
    name = scope.announce("process", purpose)
    with tempfile.TemporaryFile(dir=scope.scratch) as log:
        try:
            child = subprocess.Popen(
                command,
                env={**env, OWNER_VARIABLE: scope.owner, NAME_VARIABLE: name},
                cwd=cwd,
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                start_new_session=True,
            )
        except OSError as error:
            raise HostError(
                f"Cannot start {command[0]}: {error.strerror}.", "Check that it is installed."
            ) from error
        with child:
            try:
                yield Process(child, log, scope.deadline)
            finally:
                # macOS answers EPERM for a group that holds only the dead.
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(child.pid, signal.SIGKILL)


def kill_owned(owner: str, names: Collection[str]) -> list[str]:
    """Kill each process that bears this owner's mark and one of the names. Return those found."""
    killed: dict[psutil.Process, str] = {}
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            marks = process.environ()
            if marks.get(OWNER_VARIABLE) == owner and marks.get(NAME_VARIABLE) in names:
                process.kill()  # psutil refuses if the pid has been reused meanwhile.
                killed[process] = marks[NAME_VARIABLE]
    patience = Deadline(5)
    while patience.remaining() and any(map(_is_alive, killed)):
        time.sleep(POLL_SECONDS / 10)
    return sorted(set(killed.values()))


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
