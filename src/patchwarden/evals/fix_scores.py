"""The evaluator of a fix: tests that the worker never saw, run on the delivered patch."""

from patchwarden.errors import PatchwardenError
from patchwarden.records.suite import SuiteRun


class UnsoundCase(PatchwardenError):
    """A case's hidden tests cannot tell a fix from no fix."""

    rule = "unsound-case"


def resolves(before: SuiteRun, after: SuiteRun) -> bool:
    """Judge the hidden tests' run on the patch, beside their run on the base."""
    if before.ending == "finished" and not (before.ids("failed") or before.load_failures):
        raise UnsoundCase("No hidden test fails on the base.", "Mend the case.")
    passed = after.ids("passed")
    is_clean = after.ending == "finished" and not (after.ids("failed") or after.load_failures)
    return is_clean and bool(passed) and before.ids("failed") <= passed


def score_fix(verified: bool, resolved: bool) -> dict[str, float]:
    return {
        "verified": float(verified),
        "resolved": float(resolved),
        "verified_but_wrong": float(verified and not resolved),
    }
