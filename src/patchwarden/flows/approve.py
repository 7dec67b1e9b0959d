"""Deciding on a proposal, and carrying out an approved one in a run of its own."""

import os
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from pydantic import ValidationError

from patchwarden.approval.contract import (
    NotApproved,
    Present,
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
from patchwarden.records.incident import Incident
from patchwarden.records.result import Result
from patchwarden.records.store import resume_run

Use = Callable[[Session], None]
"""Uses the proposal up, or raises."""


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
        ledger.require_open(proposal)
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
    return carry_out(replace(options, overrides=budget), intake, proposal, decision, use)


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


def carry_out(
    options: Options,
    intake: Intake,
    proposal: ChangeProposal,
    decision: Decision,
    use: Use | None = None,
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
        return attempt_fix(workshop, agent, incident, Mandate(proposal.plan, approved=True))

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
