"""The person in a demo, who approves whatever is shown. Each decision is recorded as simulated."""

from datetime import UTC, datetime
from pathlib import Path

from patchwarden.approval.local_ledger import LocalLedger
from patchwarden.capabilities.promote import promote
from patchwarden.capabilities.propose import propose
from patchwarden.capabilities.review import gate, review
from patchwarden.fixing.approve import decide_locally
from patchwarden.issues.load import Intake
from patchwarden.records.approval import ApprovalRequest, Decision
from patchwarden.records.result import Result
from patchwarden.runs.context import Options


def approve(waiting: Result, options: Options, intake: Intake, ledger: LocalLedger) -> Result:
    plan = ApprovalRequest.model_validate(waiting.details["proposal"]).plan
    wishes = [f"change {', '.join(plan.paths)}", *(f"run {p.call.id}" for p in plan.calls)]
    options.report(f"The run ends awaiting_approval, and proposes to {' and to '.join(wishes)}")
    options.report(f"The approver (simulated) approves {waiting.details['digest']}")
    return decide_locally(Path(str(waiting.run)), _approval(waiting), options, intake, ledger)


def see_promoted(options: Options, intake: Intake, cases: Path) -> Result:
    """Take a capability from its proposal to its promotion, or to the step that fails."""
    report = options.report
    if (drafted := propose(options, intake)).outcome != "done":
        return drafted
    for finding in drafted.findings:
        report(finding.message)
    report(f"The reviewer (simulated) approves the capability {drafted.details['digest']}")
    draft = Path(str(drafted.run))
    review(draft, _approval(drafted))
    if (gated := gate(draft, cases, options)).outcome != "done":
        return gated
    report("The gate passes")
    return promote(draft, options)


def _approval(shown: Result) -> Decision:
    return Decision(
        format=1,
        digest=str(shown.details["digest"]),
        verdict="approve",
        by="demo",
        via="simulated",
        at=datetime.now(UTC),
    )
