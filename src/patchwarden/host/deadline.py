"""When work must stop: at a point in time, or on SIGINT, SIGTERM or SIGHUP."""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from patchwarden.errors import Cancelled, OutOfTime

POLL_SECONDS = 0.1
"""The longest that any wait may go without calling `Deadline.check`."""


# A signal often comes twice: `timeout` sends it to the process and then to its group. Only one
# that comes this many seconds after the first is taken to mean that cleanup is stuck.
_GRACE = {signal.SIGINT: 1, signal.SIGTERM: 10, signal.SIGHUP: 10}


class Deadline:
    """Shared between threads: whoever waits on a process or a container polls `check`."""

    def __init__(self, seconds: float = math.inf, parent: "Deadline | None" = None) -> None:
        self.restart(seconds)
        self._parent = parent
        self._cancelled = False

    def child(self, seconds: float = math.inf) -> "Deadline":
        """Return a deadline that ends with this one, and can also be cancelled alone."""
        return Deadline(seconds, self)

    def restart(self, seconds: float) -> None:
        """End `seconds` from now. A run learns its budget only once it has read its settings."""
        self._seconds, self._end = seconds, time.monotonic() + seconds

    def cancel(self) -> None:
        self._cancelled = True

    def remaining(self) -> float:
        own = max(0.0, self._end - time.monotonic())
        return min(own, self._parent.remaining()) if self._parent else own

    def sleep(self, seconds: float) -> None:
        """Wait, but raise as `check` does as soon as work must stop."""
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            self.check()
            time.sleep(min(POLL_SECONDS, left))

    def check(self) -> None:
        """Raise `OutOfTime` or `Cancelled` if work must stop."""
        if self._parent:
            self._parent.check()
        if self._cancelled:
            raise Cancelled("The run was cancelled.", "Start it again when you are ready.")
        if time.monotonic() >= self._end:
            raise OutOfTime(
                f"The run used its whole budget of {self._seconds:g} seconds.",
                "Raise budget-seconds, or narrow the issue.",
            )


class Interrupted(BaseException):
    """A signal came while no deadline was watched. No `except Exception` may swallow it."""


class _Handler:
    def __init__(self, stop: Callable[[], None]) -> None:
        self.stop = stop
        self.first: float | None = None

    def __call__(self, number: int, frame: object) -> None:
        if self.first is None:
            self.first = time.monotonic()
            self.stop()
        elif time.monotonic() - self.first > _GRACE[signal.Signals(number)]:
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)


@contextmanager
def cancel_on_signals(deadline: Deadline) -> Iterator[None]:
    """Let a signal cancel the deadline. A block around this one does not act on it again."""
    handler = _Handler(deadline.cancel)
    outer = signal.getsignal(signal.SIGTERM)
    if isinstance(outer, _Handler) and outer.first is not None:
        handler.first = outer.first
        deadline.cancel()
    with _installed(handler):
        try:
            yield
        finally:
            if isinstance(outer, _Handler):
                outer.first = handler.first


@contextmanager
def interrupt_on_signals() -> Iterator[None]:
    """Let a signal raise `Interrupted`. For a whole process, which then ignores any further one."""

    def interrupt() -> None:
        raise Interrupted

    handler = _Handler(interrupt)
    with _installed(handler) as before:
        yield
        if handler.first is not None:
            before.update(dict.fromkeys(before, signal.SIG_IGN))


@contextmanager
def _installed(handler: _Handler) -> Iterator[dict[signal.Signals, Any]]:
    """Yield the handlers that are put back afterwards."""
    in_main = threading.current_thread() is threading.main_thread()
    before = {number: signal.getsignal(number) for number in _GRACE if in_main}
    if before.get(signal.SIGHUP) is signal.SIG_IGN:  # as under `nohup`
        del before[signal.SIGHUP]
    for number in before:
        signal.signal(number, handler)
    try:
        yield before
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)
