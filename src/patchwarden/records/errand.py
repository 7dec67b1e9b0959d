"""A command that runs on a copy of a tree, and the tree that it leaves."""

from collections.abc import Callable

from patchwarden.records.base import Record


class Errand(Record):
    tree: str
    argv: tuple[str, ...]
    seconds: float
    collect: bool = True
    """False where only success matters, and whatever it writes is thrown away."""


class ErrandResult(Record):
    tree: str | None
    """None if it failed. As untrusted as a worker's."""
    failure: str = ""
    """Completes "The command ...", and may end with what it printed."""


RunErrand = Callable[[Errand], ErrandResult]
