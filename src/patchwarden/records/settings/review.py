"""The [review] table."""

from pydantic import Field

from patchwarden.records.base import Record


class ReviewSettings(Record):
    parallel: int = Field(default=3, ge=1, le=8)
    """How many tasks run at a time."""
    max_findings: int = Field(default=20, ge=1, le=50)
    """Findings in one review. The most severe are kept, and the rest are counted."""
    refine: bool = False
    """Let the model add tasks to the plan and raise their priority. It can remove nothing."""
    skip: tuple[str, ...] = ()
    """Gitignore patterns for more files to skip. `!pattern` takes back a generated, vendored or
    lock file."""
    security: tuple[str, ...] = ()
    """Gitignore patterns for more files that get a security review. `!pattern` takes one back."""
    performance: tuple[str, ...] = ()
    """The same for a performance review."""
    critical: tuple[str, ...] = ()
    """Gitignore patterns for files whose tasks have the highest priority."""
