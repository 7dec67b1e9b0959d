"""The reported case may work already, in which case any patch for it is one too many."""

from patchwarden.records.finding import Finding
from patchwarden.verifier.checks.exam import Exam
from patchwarden.verifier.verification import listed

RULE = "already-fixed"


def already_fixed(exam: Exam) -> tuple[Finding, ...]:
    """Warn if each of the examiner's tests of the reported case passes on the base."""
    if exam.unloaded or any(case.status == "failed" for case in exam.reported):
        return ()
    warning = Finding(
        rule=RULE,
        severity="warning",
        message="The issue may be fixed already: the examiner's tests of the reported case pass on "
        f"commit {exam.candidate.base.commit[:12]}, with no patch "
        f"({listed(case.id for case in exam.reported)}).",
        remedy="Ask the reporter to try that commit. If the fault is still there, add their exact "
        "input and versions to the issue.",
    )
    return (warning,)
