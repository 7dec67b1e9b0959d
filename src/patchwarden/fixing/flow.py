"""From an incident to a verified patch, or to the reason why there is none."""

from collections.abc import Callable

from patchwarden.agent.agent import Agent, create_agent
from patchwarden.approval.ledger import Ledger
from patchwarden.capabilities.registry import read_registry
from patchwarden.errors import Skipped
from patchwarden.fixing.attempts import Loop
from patchwarden.fixing.brief import evidence_cuts, first_task
from patchwarden.fixing.constraints import PlanConstraints
from patchwarden.fixing.planning import FixPlanner
from patchwarden.issues.load import Intake, load_issue
from patchwarden.kinds import TESTED_KINDS
from patchwarden.project import open_project
from patchwarden.publish.payloads import outbox
from patchwarden.records.incident import Incident
from patchwarden.records.result import Result
from patchwarden.runs.context import Conclusion, Options, RunContext
from patchwarden.runs.lifecycle import start_run
from patchwarden.verifier.checks.minimum_grade import require_reachable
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
        if options.kind in TESTED_KINDS:
            probes = (*project.configuration.probes, *project.settings.probe)
            require_reachable(project.settings.proof, probes)
        agent = create_agent(run, project, incident)
        registry = read_registry(project.repository, project.base.tree)
        run.note(registry.findings)
        planner = FixPlanner(run, project, agent, incident, registry, ledger)
        if project.settings.approval.required:
            return planner.ask_first()
        goal = goal_for(options.kind, incident)
        verifier = Verifier(project, run, goal.base_may_be_broken)
        verifier.testbeds.warm_up()
        goal = goal.on_base(verifier.testbeds, incident)
        if goal.failing:
            failing = tuple(test.id for test in goal.failing)
            run.log.append("incident", known := incident.model_copy(update={"failing": failing}))
            if already_proposed(known):
                raise Skipped("These failing tests already have a pull request.")
        plan = planner.consult()
        if plan and planner.needs_approval(plan):
            return planner.propose(plan)
        return attempt_fix(run, verifier, goal, agent, incident, PlanConstraints(plan))

    return start_run("run", options, flow, outbox)


def attempt_fix(
    run: RunContext,
    verifier: Verifier,
    goal: Goal,
    agent: Agent,
    incident: Incident,
    constraints: PlanConstraints,
) -> Conclusion:
    """Brief the fixer, and let it try until a patch is verified or the attempts are used up."""
    work = {
        "kind": goal.kind,
        "prompt": goal.prompt,
        "failing_tests": tuple(test.id for test in goal.failing),
        "plan": constraints.plan,
        "approved": constraints.approved,
    }
    task = first_task(verifier.project.base, verifier.testbeds.plan.recipes, incident)
    task = task.model_copy(update=work)
    run.note(evidence_cuts(incident, verifier.project.settings))
    if constraints.plan:
        run.log.append("fix-plan", constraints.plan)
    return Loop(run, verifier, goal, agent, task, constraints).conclude()
