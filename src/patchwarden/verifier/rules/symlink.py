"""A link can point out of the tree, or at a file that other rules guard."""

from collections.abc import Iterator

from patchwarden.host.repository import SYMLINK
from patchwarden.verifier.rules.rule import Hit, Patch, rule


@rule("error", remedy="Use a regular file, and leave existing links as they are.")
def symlink(patch: Patch) -> Iterator[Hit]:
    """The patch adds, changes or removes a symbolic link."""
    for change in patch.changes:
        if any(side and side.mode == SYMLINK for side in (change.old, change.new)):
            yield Hit("The patch touches a symbolic link.", change.path)
