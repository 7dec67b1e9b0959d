"""The [layout] table: which paths are tests, and which are docs."""

from patchwarden.records.base import Record


class Layout(Record):
    tests: tuple[str, ...] = ()
    """More gitignore patterns for tests and their data. `!pattern` takes a default back."""
    docs: tuple[str, ...] = ()
    """More gitignore patterns for files that no test is expected to need."""
