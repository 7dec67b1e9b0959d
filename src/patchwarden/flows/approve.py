"""Deciding on a proposal, and carrying out an approved one in a run of its own."""

import os
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from pydantic import ValidationError

from patchwarden.approval.contract import (
    NotApproved,
    Present,
    cost_nothing,
    policy_of,
    require_match,
    require_standing,
)
from patchwarden.approval.local_ledger import LocalLedger
from patchwarden.capabilities.calls import require_as_shown
from patchwarden.capabilities.registry import read_registry
from patchwarden.errors import BrokenRecord, InvalidInput, Outcome, PatchwardenError
from patchwarden.flows.fix import attempt_fix
from patchwarden.flows.hiring import hire
from patchwarden.flows.intake import Intake, take_in
from patchwarden.flows.mandate import Mandate
from patchwarden.flows.outbox import outbox
from patchwarden.flows.project import Project, open_project
from patchwarden.flows.session import Options, Session, conduct, failure
from patchwarden.flows.workshop import open_workshop
from patchwarden.host.secrets import Secrets
from patchwarden.records.approval import PROPOSAL_FILE, Budget, ChangeProposal, Decision
from patchwarden.records.chain import open_run
from patchwarden.records.finding import Finding
from patchwarden.records.incident import Incident
from patchwarden.records.result import Result
from patchwarden.records.settings.root import CONFIG_PATH
from patchwarden.records.store import resume_run

Use = Callable[[Session], None]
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

    def use(session: Session) -> None:
        with resume_run(folder, secrets) as log:
            ledger.use(proposal, decision)
            log.append("decision", decision)
            log.append("successor", {"run": session.log.folder.name})

    if decision.verdict == "reject":
        return record_rejection(options, proposal, decision, use)
    budget = {**options.overrides, "limits": proposal.budget.model_dump()}
    give_back = partial(ledger.give_back, proposal, action)
    return carry_out(replace(options, overrides=budget), intake, proposal, decision, use, give_back)


def proposal_in(folder: Path) -> ChangeProposal:
    run = open_run(folder)
    if PROPOSAL_FILE not in run.files:
        raise InvalidInput(
            f"The run {folder} made no proposal.", "Name one that ended awaiting_approval."
        )
    try:
        return ChangeProposal.model_validate_json(run.read(PROPOSAL_FILE))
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
    proposal: ChangeProposal,
    decision: Decision,
    use: Use | None = None,
    give_back: Callable[[], None] | None = None,
) -> Result:
    """Do what was approved, if all of it still stands. Without `use`, a gate has used it up."""

    def flow(session: Session) -> Outcome:
        _open(session, decision, proposal)
        tip = open_project(session)
        incident = take_in(session, tip, intake)
        project = _as_approved(tip, incident, proposal)
        session.base = project.base
        agent = hire(session, project)
        workshop = open_workshop(session, project)
        # Last, so that a wrong path, a missing key or a stopped engine costs no approval.
        _take(session, decision, use)
        try:
            return attempt_fix(workshop, agent, incident, Mandate(proposal.plan, approved=True))
        except PatchwardenError as error:
            # Only the provider can tell that a key or a model's name is wrong.
            if give_back and cost_nothing(error.outcome, agent.usage):
                give_back()
                session.findings.append(_GIVEN_BACK)
            raise

    return conduct("approve", options, flow, outbox)


def record_rejection(
    options: Options, proposal: ChangeProposal, decision: Decision, use: Use | None = None
) -> Result:
    def flow(session: Session) -> Outcome:
        _open(session, decision, proposal)
        _take(session, decision, use)
        return "done"

    return conduct("approve", options, flow, outbox)


def record_refusal(options: Options, decision: Decision, refusal: PatchwardenError) -> Result:
    """Leave a record of a decision that a gate took, and that can no longer be acted on."""

    def flow(session: Session) -> Outcome:
        _open(session, decision, None)
        raise refusal

    return conduct("approve", options, flow, outbox)


def _open(session: Session, decision: Decision, proposal: ChangeProposal | None) -> None:
    session.proposal, session.decision = proposal, decision
    if proposal:
        require_match(proposal, decision.digest)


def _take(session: Session, decision: Decision, use: Use | None) -> None:
    if use:
        use(session)
    session.log.append("decision", decision)
    session.details["decision"] = decision.model_dump(mode="json")


def _as_approved(tip: Project, incident: Incident, proposal: ChangeProposal) -> Project:
    """Check the proposal against the present, and return the project at the approved commit."""
    repository = tip.repository
    now = Present(
        time=datetime.now(UTC),
        incident=incident,
        repository=repository,
        commit=tip.base.commit,
        policy=policy_of(tip.configuration),
        budget=Budget.of(tip.settings.limits),
    )
    require_standing(proposal, now)
    registry = read_registry(repository, tip.base.tree)
    for planned in proposal.plan.calls:
        require_as_shown(registry, planned)
    commit = proposal.base_commit
    moved = {"commit": commit, "tree": repository.tree_of(commit), "branch": proposal.branch}
    return replace(tip, base=tip.base.model_copy(update=moved))
