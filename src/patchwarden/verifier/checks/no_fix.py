"""A patch must change what the code does: no test can vouch for anything else."""

from collections.abc import Sequence

from patchwarden.records.finding import Finding
from patchwarden.verifier.checks.hunks import Hunk
from patchwarden.verifier.verification import PatchRefused, Verification

RULE = "no-fix"


def require_fix(hunks: Sequence[Hunk]) -> None:
    if all(hunk.inert for hunk in hunks):
        raise PatchRefused(
            Finding(
                rule=RULE,
                severity="error",
                message="The patch changes only tests, docs, comments or layout.",
                remedy="Change the code that is wrong. If that code lies where tests or docs "
                "usually do, a maintainer can say so under [layout].",
            )
        )


def warn_of_mere_upkeep(verification: Verification, hunks: Sequence[Hunk]) -> None:
    if all(hunk.inert or hunk.is_routine for hunk in hunks):
        verification.findings.append(
            Finding(
                rule=RULE,
                severity="warning",
                message="Of the code, the patch changes only a version number, type hints, "
                "an export list or unused imports.",
                remedy="Check that this is what the bug was about.",
            )
        )
