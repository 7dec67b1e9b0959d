"""A patch must change what the code does: no test can vouch for anything else."""

from collections.abc import Sequence

from patchwarden.records.patch import Kind
from patchwarden.records.suite import Selection
from patchwarden.verifier.checks.hunks import Hunk, changed_code
from patchwarden.verifier.checks.wrong_kind import wrong_kind
from patchwarden.verifier.verification import PatchRefused, Verification, error

RULE = "no-fix"


def require_fix(verification: Verification, hunks: Sequence[Hunk], asked: Kind) -> None:
    """Refuse a patch whose source part is empty, or changes only comments and layout."""
    if not all(hunk.inert for hunk in hunks):
        return
    no_fix = error(
        RULE,
        "The patch changes only tests, docs, comments or layout.",
        "Change the code that is wrong. If that code lies where tests or docs "
        "usually do, a maintainer can say so under [layout].",
    )
    if not (tests := changed_code(verification.repository, verification.candidate)):
        raise PatchRefused(no_fix, wrong_kind(asked, "docs", "Only documentation changes."))
    # A test that fails shows that the fix is yet to come.
    (run,) = verification.test(verification.candidate.tree, Selection(files=tuple(tests))).result()
    failing = run.ids("failed") - verification.baseline().ids("failed")
    if run.ids("passed") - verification.baseline().ids("passed") and not failing:
        why = "The patch only adds tests, which pass as the code is."
        raise PatchRefused(no_fix, wrong_kind(asked, "refactor", why))
    raise PatchRefused(no_fix)


def warn_of_mere_upkeep(verification: Verification, hunks: Sequence[Hunk]) -> None:
    """Warn if no hunk is of a kind that could be expected to fix a bug."""
    if all(hunk.inert or hunk.is_routine for hunk in hunks):
        verification.warn(
            RULE,
            "Of the code, the patch changes only a version number, type hints, "
            "an export list or unused imports.",
            "Check that this is what the bug was about.",
        )
