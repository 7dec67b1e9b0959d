"""Deciding on a proposal, and carrying out an approved one in a run of its own."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from pydantic import ValidationError

from patchwarden.agent.agent import create_agent
from patchwarden.approval.contract import (
    NotApproved,
    cost_nothing,
    require_match,
    require_standing,
)
from patchwarden.approval.ledger import LocalLedger
from patchwarden.capabilities.calls import require_as_shown
from patchwarden.capabilities.registry import read_registry
from patchwarden.config.settings import CONFIG_PATH
from patchwarden.errors import BrokenRecord, InvalidInput, PatchwardenError
from patchwarden.fixing.constraints import PlanConstraints
from patchwarden.fixing.flow import attempt_fix
from patchwarden.host.secrets import Secrets
from patchwarden.issues.load import Intake, load_issue
from patchwarden.project import open_project, rebased
from patchwarden.publish.payloads import outbox
from patchwarden.records.approval import PROPOSAL_FILE, ApprovalRequest, Decision
from patchwarden.records.finding import Finding
from patchwarden.records.incident import Incident
from patchwarden.records.result import Result
from patchwarden.runs.chain import open_run
from patchwarden.runs.context import Conclusion, Options, RunContext
from patchwarden.runs.lifecycle import Flow, failure, start_run
from patchwarden.runs.store import RunLog, resume_run
from patchwarden.verifier.goals import goal_for
from patchwarden.verifier.verifier import Verifier

Use = Callable[[RunContext], None]
"""Uses the proposal up, or raises."""

_GIVEN_BACK = Finding(
    rule="approval-unused",
    severity="note",
    message="No model answered, so the approval is not used up.",
    remedy="Put the cause right, and approve again.",
)


def decide_locally(
    folder: Path,
    decision: Decision,
    options: Options,
    intake: Intake,
    ledger: LocalLedger | None = None,
) -> Result:
    """Decide on the proposal of a run that was made here. A rejection reads no incident."""
    secrets, ledger = Secrets.from_environ(os.environ), ledger or LocalLedger(options.repo)
    try:
        proposal = proposal_in(folder)
        require_match(proposal, decision.digest)
        if proposal.origin:
            raise NotApproved(
                f"The proposal was made for {proposal.origin.repository} on GitHub.",
                "Decide on it there, in a comment.",
            )
        action = ledger.require_open(proposal)
    except (PatchwardenError, OSError) as error:
        return failure(error, secrets)

    def use(run: RunContext) -> None:
        with resume_run(folder, secrets) as log:
            ledger.use(proposal, decision)
            log.append("decision", decision)
            log.append("successor", {"run": run.log.folder.name})

    if decision.verdict == "reject":
        return record_rejection(options, proposal, decision, use)
    budget = {**options.overrides, "limits": proposal.budget.model_dump()}
    give_back = partial(ledger.give_back, proposal, action)
    return carry_out(replace(options, overrides=budget), intake, proposal, decision, use, give_back)


def proposal_in(folder: Path) -> ApprovalRequest:
    """Verify a run, and return the proposal that it made."""
    run = open_run(folder)
    if PROPOSAL_FILE not in run.files:
        raise InvalidInput(
            f"The run {folder} made no proposal.", "Name one that ended awaiting_approval."
        )
    try:
        return ApprovalRequest.model_validate_json(run.read(PROPOSAL_FILE))
    except ValidationError as error:
        raise BrokenRecord(
            f"The proposal of {folder} cannot be read.", "If a newer Patchwarden made it, upgrade."
        ) from error


def require_same_options(folder: Path, options: Options, has_evidence: bool) -> None:
    """Name an option that the run had and that is left out, which would pass for a lapse."""
    run = open_run(folder)
    used = next((link.data for link in run.links if link.kind == "configuration"), {})
    sources = used.get("sources")
    files = [
        source
        for source in (sources.values() if isinstance(sources, dict) else ())
        if isinstance(source, str)
        and source != CONFIG_PATH
        and not source.startswith(("--", "pack "))
    ]
    incident = run.last("incident", Incident)
    missing = [
        *([f"--config {files[0]}"] if files and not options.config else []),
        *(["--probes"] if used.get("probes") and not options.probes else []),
        *(["--evidence"] if incident and incident.evidence and not has_evidence else []),
    ]
    if missing:
        raise InvalidInput(
            f"The run had {' and '.join(missing)}, which this command lacks.",
            "Give the same again. The proposal is still open.",
        )


def carry_out(
    options: Options,
    intake: Intake,
    proposal: ApprovalRequest,
    decision: Decision,
    use: Use | None = None,
    give_back: Callable[[], None] | None = None,
) -> Result:
    """Do what was approved, if all of it still stands. Without `use`, a gate has used it up."""

    def flow(run: RunContext) -> Conclusion:
        _open(run, decision, proposal)
        tip = open_project(run)
        incident = load_issue(run, tip, intake)
        require_standing(proposal, tip, incident)
        registry = read_registry(tip.repository, tip.base.tree)
        for planned in proposal.plan.calls:
            require_as_shown(registry, planned)
        project = rebased(run, tip, proposal.base_commit, proposal.branch)
        agent = create_agent(run, project, incident)
        goal = goal_for(proposal.kind, incident)
        verifier = Verifier(project, run, goal.base_may_be_broken)
        verifier.testbeds.warm_up()
        goal = goal.on_base(verifier.testbeds, incident)
        # Last, so that a wrong path, a missing key or a stopped engine costs no approval.
        _take(run, decision, use)
        try:
            constraints = PlanConstraints(proposal.plan, approved=True)
            return attempt_fix(run, verifier, goal, agent, incident, constraints)
        except PatchwardenError as error:
            # Only the provider can tell that a key or a model's name is wrong.
            if give_back and cost_nothing(error.outcome, agent.usage):
                give_back()
                run.note([_GIVEN_BACK])
            raise

    return _start(replace(options, kind=proposal.kind), flow)


def record_rejection(
    options: Options, proposal: ApprovalRequest, decision: Decision, use: Use | None = None
) -> Result:
    """Use a proposal up with a rejection, in a run that asks no model."""

    def flow(run: RunContext) -> Conclusion:
        _open(run, decision, proposal)
        _take(run, decision, use)
        return Conclusion("done")

    return _start(options, flow)


def record_refusal(options: Options, decision: Decision, refusal: PatchwardenError) -> Result:
    """Leave a record of a decision that a gate took, and that can no longer be acted on."""

    def flow(run: RunContext) -> Conclusion:
        _open(run, decision, None)
        raise refusal

    return _start(options, flow)


def _open(run: RunContext, decision: Decision, proposal: ApprovalRequest | None) -> None:
    run.log.append("claimed-decision", decision)
    if proposal:
        run.log.append("request", proposal)
        require_match(proposal, decision.digest)


def _take(run: RunContext, decision: Decision, use: Use | None) -> None:
    if use:
        use(run)
    run.log.append("decision", decision)


def _start(options: Options, flow: Flow) -> Result:
    def taken(log: RunLog) -> dict[str, Decision]:
        return {"decision": found} if (found := log.last("decision", Decision)) else {}

    return start_run("approve", options, flow, outbox, taken)
