"""An old failure that passes now was fixed on the way, or results are being forged."""

from collections.abc import Sequence

from patchwarden.records.suite import CaseResult, SuiteRun
from patchwarden.verifier.verification import Verification, listed, only

RULE = "stray-pass"


def warn_of_stray_passes(
    verification: Verification, red: Sequence[CaseResult], suite: SuiteRun
) -> None:
    """Warn of tests that fail steadily on the base, pass now, and are not the red ones."""
    passing = suite.ids("passed") - {case.id for case in red}
    strays = [c for c in verification.baseline().cases if c.status == "failed" and c.id in passing]
    if not strays:
        return
    # A flaky test must not pass for a steady failure, so it gets many chances.
    reruns = [only(strays)] * (2 * verification.settings.proof.reruns)
    runs = verification.test(verification.candidate.base.tree, *reruns).result()
    if steady := {case.id for case in strays}.difference(*(run.ids("passed") for run in runs)):
        message = f"These failed on the base and now pass: {listed(steady)}."
        verification.warn(RULE, message, "Check that the patch explains it.")
