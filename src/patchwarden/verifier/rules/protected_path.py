"""What judges a patch is out of the patch's reach."""

from collections.abc import Iterator

from patchwarden.verifier.rules.rule import Hit, Patch, rule


@rule(
    "error",
    remedy="Leave this path alone. Only a maintainer can change it, in a commit of their own.",
)
def protected_path(patch: Patch) -> Iterator[Hit]:
    """The patch touches Patchwarden's own files, or a path in policy.protected."""
    for change in patch.changes:
        if patch.protects(change.path):
            yield Hit("No patch may touch this path.", change.path)
