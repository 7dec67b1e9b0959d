"""A point in time after which work must stop."""

import math
import time

from patchwarden.errors import Cancelled, OutOfTime

POLL_SECONDS = 0.1
"""The longest that any wait may go without calling `Deadline.check`."""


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
