"""A patch must change something."""

from collections.abc import Iterator

from patchwarden.policy.patch import Patch
from patchwarden.policy.rule import Hit, rule


@rule(
    "empty-patch",
    "error",
    summary="The patch changes no file.",
    remedy="Edit the source to fix the bug, and add a test that fails without the fix.",
)
def empty_patch(patch: Patch) -> Iterator[Hit]:
    if not patch.changes:
        yield Hit("The patch changes nothing.")
