"""The [github] table."""

from patchwarden.records.base import Record


class GitHubSettings(Record):
    allowed_bots: tuple[str, ...] = ()
    """Bots, by login, that may start a run."""
