"""From an incident to a verified patch, or to the reason why there is none."""

from collections.abc import Callable

from patchwarden.approval.ledger import Ledger
from patchwarden.attempt.agent import Agent
from patchwarden.attempt.brief import evidence_cuts
from patchwarden.errors import Skipped
from patchwarden.flows.attempts import Loop
from patchwarden.flows.hiring import create_agent
from patchwarden.flows.intake import Intake, load_issue
from patchwarden.flows.mandate import Mandate
from patchwarden.flows.outbox import outbox
from patchwarden.flows.planning import Planner
from patchwarden.project import open_project
from patchwarden.proof.minimum_grade import require_reachable
from patchwarden.records.attempt import Assignment
from patchwarden.records.incident import Incident
from patchwarden.records.result import Result
from patchwarden.runs.context import Conclusion, Options, RunContext
from patchwarden.runs.lifecycle import start_run
from patchwarden.verifier.goals import Goal, goal_for
from patchwarden.verifier.verifier import Verifier

AlreadyProposed = Callable[[Incident], bool]
"""Says whether the incident's failing tests already have a pull request."""


def fix(
    options: Options,
    intake: Intake,
    already_proposed: AlreadyProposed = lambda incident: False,
    ledger: Ledger | None = None,
) -> Result:
    """`ledger` is where a proposal would be decided, if not on this machine."""

    def flow(run: RunContext) -> Conclusion:
        project = open_project(run)
        incident = load_issue(run, project, intake)
        require_reachable(
            project.settings.proof, (*project.configuration.probes, *project.settings.probe)
        )
        agent = create_agent(run, project)
        planner = Planner.of(run, project, agent, incident, ledger)
        if project.settings.approval.required:
            return planner.ask_first()
        goal = goal_for(incident)
        verifier = Verifier(project, run, goal.base_may_be_broken)
        goal = goal.on_base(verifier.testbed, incident)
        if goal.failing:
            failing = tuple(test.id for test in goal.failing)
            run.log.append("incident", known := incident.model_copy(update={"failing": failing}))
            if already_proposed(known):
                raise Skipped("These failing tests already have a pull request.")
        plan = planner.consult()
        if plan and planner.needs_approval(plan):
            return planner.propose(plan)
        return attempt_fix(run, verifier, goal, agent, incident, Mandate(plan))

    return start_run("run", options, flow, outbox)


def attempt_fix(
    run: RunContext,
    verifier: Verifier,
    goal: Goal,
    agent: Agent,
    incident: Incident,
    mandate: Mandate,
) -> Conclusion:
    """Brief the fixer, and let it try until a patch is verified or the attempts are used up."""
    assignment = Assignment(
        role="fixer",
        prompt=goal.prompt,
        number=1,
        incident=incident,
        base=verifier.project.base,
        test_command=verifier.testbed.recipe.command,
        failing_tests=tuple(test.id for test in goal.failing),
        plan=mandate.plan,
        approved=mandate.approved,
    )
    run.note(evidence_cuts(incident, verifier.project.settings))
    if mandate.plan:
        run.log.append("fix-plan", mandate.plan)
    return Loop(run, verifier, goal, agent, assignment, mandate).conclude()
