"""A file's mode is easy to miss in review."""

from collections.abc import Iterator

from patchwarden.host.repository import EXECUTABLE, FILE
from patchwarden.verifier.rules.rule import Hit, Patch, rule


@rule(
    "error",
    remedy="Keep each file's mode, and add new files as 644. Run a script through its interpreter.",
)
def mode_change(patch: Patch) -> Iterator[Hit]:
    """The patch changes a file's mode, or adds an executable file."""
    for change in patch.changes:
        old, new = change.old, change.new
        if old and new and {old.mode, new.mode} == {FILE, EXECUTABLE}:
            yield Hit(f"The mode changes from {old.mode} to {new.mode}.", change.path)
        elif new and not old and new.mode == EXECUTABLE and new not in patch.deleted:
            yield Hit("The new file is executable.", change.path)
