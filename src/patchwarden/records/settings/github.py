"""The [github] table."""

from patchwarden.records.base import Record


class GitHubSettings(Record):
    allowed_bots: tuple[str, ...] = ()
    """Bots, by login, that may start a run."""
    fix_failed_runs: bool = False
    """Act on a `workflow_run` event for a failed push or schedule on the default branch."""
