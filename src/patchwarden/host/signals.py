"""Ending in good order on SIGINT, SIGTERM and SIGHUP."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from patchwarden.host.deadline import Deadline

# A signal often comes twice: `timeout` sends it to the process and then to its group. Only one
# that comes this many seconds after the first is taken to mean that cleanup is stuck.
_GRACE = {signal.SIGINT: 1, signal.SIGTERM: 10, signal.SIGHUP: 10}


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
