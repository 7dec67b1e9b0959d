"""The diagnose command. It stands above diagnose/, since it also offers the capabilities."""

from functools import partial

from patchwarden.agent.agent import create_agent
from patchwarden.capabilities.briefs import offer
from patchwarden.capabilities.calls import call_faults
from patchwarden.capabilities.registry import read_registry
from patchwarden.diagnose.flow import inquire, require_diagnosis
from patchwarden.issues.load import Intake, load_issue
from patchwarden.project import open_project
from patchwarden.publish.payloads import outbox
from patchwarden.records.result import Result
from patchwarden.runs.context import Conclusion, Options, RunContext
from patchwarden.runs.lifecycle import start_run


def diagnose(options: Options, intake: Intake, *, reflect: bool = False) -> Result:
    def flow(run: RunContext) -> Conclusion:
        project = open_project(run)
        incident = load_issue(run, project, intake)
        agent = create_agent(run, project, incident)
        registry = read_registry(project.repository, project.base.tree)
        calls = partial(call_faults, registry, project.repository, project.base.tree)
        verdict = inquire(
            run,
            project,
            agent,
            incident,
            reflect=reflect,
            extra_prompt=offer(registry.active),
            extra_checks=[calls] if registry.active else [],
        )
        diagnosis = require_diagnosis(run, verdict)
        return Conclusion("done", diagnosis=diagnosis, output={"diagnosis": diagnosis})

    return start_run("diagnose", options, flow, outbox)
