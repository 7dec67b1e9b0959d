"""A patch must be small enough to review."""

from collections.abc import Iterator

from patchwarden.verifier.rules.rule import Hit, Patch, rule


@rule("error", remedy="Keep only the fix and its test, or have a maintainer raise the limit.")
def patch_size(patch: Patch) -> Iterator[Hit]:
    """The patch is over limits.patch_kb or limits.patch_files."""
    limits, candidate = patch.settings.limits, patch.candidate
    if len(patch.changes) > limits.patch_files:
        yield Hit(
            f"The patch changes {len(patch.changes)} files; "
            f"limits.patch_files is {limits.patch_files}."
        )
    # A candidate that was read back from a record has no diff.
    size = len(candidate.diff or patch.repository.diff(candidate.base.tree, candidate.tree))
    if max(size, _growth(patch)) > limits.patch_kb * 1024:
        yield Hit(f"The patch is larger than limits.patch_kb, which is {limits.patch_kb} KB.")


def _growth(patch: Patch) -> int:
    """Git compresses binary content, so a small diff can still make a huge file."""
    if patch.candidate.diff and b"\nGIT binary patch\n" not in patch.candidate.diff:
        return 0
    before, after = patch.base_files, patch.repository.files(patch.candidate.tree)
    return sum(
        max(0, after[change.path].size - (before[change.path].size if change.old else 0))
        for change in patch.changes
        if change.new
    )
