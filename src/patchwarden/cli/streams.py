"""Standard streams that a closed pipe or an ASCII locale cannot turn into a failed run."""

import io
import os
import sys
from typing import Any, TextIO


class _Outlet(io.FileIO):
    """Drops what it cannot write, and remembers why."""

    error: OSError | None = None

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            self.error = error
            return memoryview(data).nbytes


def steady_streams() -> None:
    """Replace the process's own streams. Those that a caller has put in their place stay."""
    if sys.stdout is sys.__stdout__:
        sys.stdout = _steady(sys.stdout)
    if sys.stderr is sys.__stderr__:
        sys.stderr = _steady(sys.stderr)


def lost_output() -> OSError | None:
    """Say why standard output is incomplete, unless its reader chose to leave, as `head` does."""
    sys.stdout.flush()
    outlet = getattr(getattr(sys.stdout, "buffer", None), "raw", None)
    error = outlet.error if isinstance(outlet, _Outlet) else None
    return None if isinstance(error, BrokenPipeError) else error


def _steady(stream: TextIO | None) -> TextIO:
    descriptor = stream.fileno() if stream else os.open(os.devnull, os.O_WRONLY)
    return io.TextIOWrapper(
        io.BufferedWriter(_Outlet(descriptor, "w", closefd=False)),
        encoding=stream.encoding if stream else "utf-8",
        errors="backslashreplace",
        line_buffering=True,
    )
