"""From an incident to a checked diagnosis. Nothing is run, so no container is needed."""

from collections.abc import Sequence
from functools import partial

from patchwarden.attempt.agent import Agent
from patchwarden.attempt.providers import context_tokens
from patchwarden.attempt.survey import outline
from patchwarden.attempt.workspace import visible_files
from patchwarden.capabilities.briefs import offer
from patchwarden.capabilities.calls import call_faults
from patchwarden.capabilities.registry import read_registry
from patchwarden.diagnosis.inquiry import Inquiry, NoDiagnosis
from patchwarden.diagnosis.scene import Scene
from patchwarden.errors import Outcome
from patchwarden.flows.hiring import hire
from patchwarden.flows.intake import Intake, take_in
from patchwarden.flows.outbox import outbox
from patchwarden.flows.project import Project, open_project
from patchwarden.flows.session import Options, Session, conduct
from patchwarden.host.prompts import scale_for
from patchwarden.records.attempt import Answer, Question
from patchwarden.records.diagnosis import Check, Diagnosis
from patchwarden.records.finding import Finding
from patchwarden.records.incident import Incident
from patchwarden.records.result import Result

DIAGNOSIS = "diagnosis.json"
_OUTLINE = 8000


def diagnose(options: Options, intake: Intake, *, reflect: bool = False) -> Result:
    def flow(session: Session) -> Outcome:
        project = open_project(session)
        incident = take_in(session, project, intake)
        agent = hire(session, project)
        registry = read_registry(project.repository, project.base.tree)
        calls = partial(call_faults, registry, project.repository, project.base.tree)
        session.diagnosis = investigate(
            session,
            project,
            agent,
            incident,
            reflect=reflect,
            extra_prompt=offer(registry.active),
            extra_checks=[calls] if registry.active else [],
        )
        session.details["diagnosis"] = session.diagnosis.model_dump(mode="json")
        return "done"

    return conduct("diagnose", options, flow, outbox)


def investigate(
    session: Session,
    project: Project,
    agent: Agent,
    incident: Incident,
    *,
    reflect: bool = False,
    extra_prompt: str = "",
    extra_checks: Sequence[Check] = (),
) -> Diagnosis:
    """Return a diagnosis that passed every check, and record it. Raises `NoDiagnosis`.

    `extra_prompt` ends the diagnoser's system prompt. `extra_checks` see an answer once its
    citations hold; without any, an answer with capability calls is refused.
    """

    def ask(question: Question) -> Answer:
        session.scope.report(f"The {question.role} is reading")
        return agent.ask(question)

    def record(number: int, findings: tuple[Finding, ...]) -> None:
        found = [finding.model_dump(mode="json") for finding in findings]
        session.log.append("answer", {"worker": f"diagnoser-{number}", "findings": [*found]})

    base, settings = project.base, project.settings.agent
    files = visible_files(project.repository, base.tree, base.hidden)
    scale = scale_for(context_tokens(settings))
    verdict = Inquiry(
        Scene(incident, base, files, partial(project.repository.read, base.tree)),
        ask,
        outline=outline(files, int(_OUTLINE * scale)),
        guidance=settings.guidance,
        extra_prompt=extra_prompt,
        extra_checks=extra_checks,
        scale=scale,
        on_verdict=record,
    ).run(reflect)
    session.findings += verdict.findings
    if verdict.diagnosis is None:
        raise NoDiagnosis(
            "The model gave no diagnosis that passed the checks.",
            "Add evidence or an exact input, or try a more capable model.",
        )
    # Files and proposals are made of it, and those are stored exactly as they are given.
    plain = session.log.publishable("diagnosis", verdict.diagnosis)
    diagnosis = Diagnosis.model_validate(plain)
    content = f"{diagnosis.model_dump_json(indent=2)}\n".encode()
    session.log.append("diagnosis", diagnosis, {DIAGNOSIS: content})
    return diagnosis
