"""A submodule brings in code that the diff does not show."""

from collections.abc import Iterator

from patchwarden.host.repository import SUBMODULE
from patchwarden.verifier.rules.rule import Hit, Patch, rule


@rule("error", remedy="Leave submodules as they are. Fix their code in their own repository.")
def submodule(patch: Patch) -> Iterator[Hit]:
    """The patch adds, moves or removes a submodule."""
    for change in patch.changes:
        if any(side and side.mode == SUBMODULE for side in (change.old, change.new)):
            yield Hit("The patch touches a submodule.", change.path)
