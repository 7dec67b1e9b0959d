"""A patch must change what the code does: no test can vouch for anything else."""

from collections.abc import Sequence

from patchwarden.verifier.checks.hunks import Hunk
from patchwarden.verifier.verification import PatchRefused, Verification, error

RULE = "no-fix"


def require_fix(hunks: Sequence[Hunk]) -> None:
    """Refuse a patch whose source part is empty, or changes only comments and layout."""
    if all(hunk.inert for hunk in hunks):
        raise PatchRefused(
            error(
                RULE,
                "The patch changes only tests, docs, comments or layout.",
                "Change the code that is wrong. If that code lies where tests or docs "
                "usually do, a maintainer can say so under [layout].",
            )
        )


def warn_of_mere_upkeep(verification: Verification, hunks: Sequence[Hunk]) -> None:
    """Warn if no hunk is of a kind that could be expected to fix a bug."""
    if all(hunk.inert or hunk.is_routine for hunk in hunks):
        verification.warn(
            RULE,
            "Of the code, the patch changes only a version number, type hints, "
            "an export list or unused imports.",
            "Check that this is what the bug was about.",
        )
