"""A test that fails only for want of a new name may say nothing about the bug."""

from collections.abc import Sequence

from patchwarden.proof.red import Red
from patchwarden.proof.trial import Trial, listed
from patchwarden.records.finding import Finding
from patchwarden.records.proof import RedTest
from patchwarden.records.suite import SuiteRun

RULE = "import-only"


def telling_failures(trial: Trial, red: Red, reverts: Sequence[SuiteRun]) -> tuple[RedTest, ...]:
    """Return the red tests that fail on behaviour, without the fix or without one of its hunks."""
    ids = {case.id for case in red.failing}
    on_revert = [c for run in reverts for c in run.cases if c.status == "failed" and c.id in ids]
    telling = {c.id: c for c in (*on_revert, *red.failing) if not c.missing_name}
    if not telling:
        trial.findings.append(
            Finding(
                rule=RULE,
                severity="warning",
                message="Without the fix, the new tests fail only because a new name is missing, "
                f"never on behaviour: {listed(ids)}.",
                path=red.failing[0].file or None,
                remedy="Check that they exercise the reported bug.",
            )
        )
    return tuple(
        RedTest(id=case.id, file=case.file, message=case.message)
        for case in telling.values() or red.failing
    )
