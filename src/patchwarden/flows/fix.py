"""From an incident to a verified patch, or to the reason why there is none."""

from collections.abc import Callable

from patchwarden.approval.ledger import Ledger
from patchwarden.attempt.agent import Agent
from patchwarden.attempt.brief import evidence_cuts
from patchwarden.errors import Outcome, Skipped
from patchwarden.flows.attempts import Loop
from patchwarden.flows.hiring import hire
from patchwarden.flows.intake import Intake, take_in
from patchwarden.flows.mandate import Mandate
from patchwarden.flows.outbox import outbox
from patchwarden.flows.planning import Planner
from patchwarden.flows.project import open_project
from patchwarden.flows.session import Options, Session, conduct
from patchwarden.flows.workshop import Workshop, open_workshop
from patchwarden.proof.minimum_grade import require_reachable
from patchwarden.proof.reproduce import reproduce
from patchwarden.records.attempt import Assignment
from patchwarden.records.incident import Incident
from patchwarden.records.result import Result

AlreadyProposed = Callable[[Incident], bool]
"""Says whether the incident's failing tests already have a pull request."""


def fix(
    options: Options,
    intake: Intake,
    already_proposed: AlreadyProposed = lambda incident: False,
    ledger: Ledger | None = None,
) -> Result:
    """`ledger` is where a proposal would be decided, if not on this machine."""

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
    workshop.session.findings += evidence_cuts(incident, workshop.project.settings)
    workshop.session.calls = mandate.calls
    return Loop(workshop, agent, assignment, mandate).run()


def _reproduce(workshop: Workshop, incident: Incident, known: AlreadyProposed) -> Workshop:
    grounds, project = workshop.grounds(), workshop.project
    reruns = project.settings.proof.reruns
    red = reproduce(grounds.bench, project.base, grounds.baseline(), incident, reruns)
    reproduced = incident.model_copy(update={"failing": tuple(test.id for test in red)})
    workshop.session.incident = reproduced
    if known(reproduced):
        raise Skipped("These failing tests already have a pull request.")
    return workshop.with_failing(red)
