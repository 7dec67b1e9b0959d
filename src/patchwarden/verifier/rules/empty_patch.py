"""A patch must change something."""

from collections.abc import Iterator

from patchwarden.verifier.rules.rule import Hit, Patch, rule


@rule("error", remedy="Edit the source to fix the bug, and add a test that fails without the fix.")
def empty_patch(patch: Patch) -> Iterator[Hit]:
    """The patch changes no file."""
    if not patch.changes:
        yield Hit("The patch changes nothing.")
