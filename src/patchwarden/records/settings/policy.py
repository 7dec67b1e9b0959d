"""The [policy] table."""

from patchwarden.records.base import Record


class PolicySettings(Record):
    protected: tuple[str, ...] = ()
    """Gitignore patterns for more paths that no patch may touch."""
    allow_test_changes: bool = False
    """Let a patch change what existing tests expect. The pull request lists each such test."""
