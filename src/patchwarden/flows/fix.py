"""From an incident to a verified patch, or to the reason why there is none."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from patchwarden.approval.ledger import Ledger
from patchwarden.attempt.agent import Agent
from patchwarden.attempt.providers import check_model
from patchwarden.errors import Outcome, Skipped
from patchwarden.flows.attempts import Loop
from patchwarden.flows.mandate import Mandate
from patchwarden.flows.outbox import outbox
from patchwarden.flows.project import Project, open_project
from patchwarden.flows.session import Options, Session, conduct
from patchwarden.flows.workshop import Workshop, open_workshop
from patchwarden.host.secrets import Secrets
from patchwarden.intake.evidence import attach
from patchwarden.intake.issue import read_issue
from patchwarden.proof.minimum_grade import require_reachable
from patchwarden.proof.reproduce import reproduce
from patchwarden.records.attempt import Assignment, ToolCall
from patchwarden.records.incident import Incident
from patchwarden.records.proof import RedTest
from patchwarden.records.result import Result

Intake = Callable[[Project, Secrets], Incident]
"""Reads the incident. It is called inside the run, so that a halt is recorded and reported."""

AlreadyProposed = Callable[[tuple[RedTest, ...]], bool]
"""Says whether these failing tests already have a pull request."""


def from_files(issue: Path, evidence: Sequence[Path] = ()) -> Intake:
    def intake(project: Project, secrets: Secrets) -> Incident:
        incident = read_issue(issue, project.settings, secrets)
        return attach(incident, evidence, project.settings, secrets) if evidence else incident

    return intake


def fix(
    options: Options,
    intake: Intake,
    already_proposed: AlreadyProposed = lambda red: False,
    ledger: Ledger | None = None,
) -> Result:
    """`ledger` is where a proposal would be decided, if not on this machine."""
    # Planning builds on the diagnosis, which builds on this module.
    from patchwarden.flows.planning import Planner

    def flow(session: Session) -> Outcome:
        project = open_project(session)
        incident = take_in(session, project, intake)
        require_reachable(
            project.settings.proof, (*project.configuration.probes, *project.settings.probe)
        )
        agent = hire(session, project)
        planner = Planner.of(session, project, agent, incident, ledger)
        if project.settings.approval.required:
            return planner.ask_first()
        workshop = open_workshop(session, project, may_be_broken=incident.kind == "ci")
        if incident.kind == "ci":
            workshop = _reproduce(workshop, incident, already_proposed)
        plan = planner.consult()
        if plan and planner.needs_approval(plan):
            return planner.propose(plan)
        return attempt_fix(workshop, agent, incident, Mandate(plan))

    return conduct("run", options, flow, outbox)


def attempt_fix(workshop: Workshop, agent: Agent, incident: Incident, mandate: Mandate) -> Outcome:
    assignment = Assignment(
        role="fixer",
        number=1,
        incident=incident,
        base=workshop.project.base,
        test_command=workshop.recipe.command,
        failing_tests=tuple(test.id for test in workshop.failing),
        plan=mandate.plan,
        approved=mandate.approved,
    )
    workshop.session.calls = mandate.calls
    return Loop(workshop, agent, assignment, mandate).run()


def take_in(session: Session, project: Project, intake: Intake) -> Incident:
    session.incident = intake(project, session.scope.secrets)
    session.log.append("incident", session.incident)
    return session.incident


def hire(session: Session, project: Project) -> Agent:
    """Return the run's agent, whose every tool call and cent goes into the record."""

    def record(worker: str, call: ToolCall) -> None:
        session.log.append("tool-call", {"worker": worker, **call.model_dump(mode="json")})

    check_model(project.settings.agent, os.environ)
    agent = Agent(session.scope, project.repository, project.settings, record)
    # A script is named by a path, which is no business of a pull request's.
    provider, _, name = (project.settings.agent.model or "").partition(":")
    session.model = f"{provider}:{Path(name).name if provider == 'scripted' else name}"
    session.spending = lambda: (agent.usage, agent.notes)
    return agent


def _reproduce(workshop: Workshop, incident: Incident, known: AlreadyProposed) -> Workshop:
    grounds, project = workshop.grounds(), workshop.project
    reruns = project.settings.proof.reruns
    red = reproduce(grounds.bench, project.base, grounds.baseline(), incident, reruns)
    if known(red):
        raise Skipped("These failing tests already have a pull request.")
    return workshop.with_failing(red)
