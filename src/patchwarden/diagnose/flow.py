"""From an incident to a checked diagnosis. Nothing is run, so no container is needed."""

from collections.abc import Sequence
from functools import partial

from patchwarden.agent.agent import Agent
from patchwarden.agent.providers import context_tokens
from patchwarden.agent.survey import outline
from patchwarden.agent.templates import scale_for
from patchwarden.agent.workspace import visible_files
from patchwarden.diagnose.inquiry import Inquiry, NoDiagnosis, Verdict
from patchwarden.diagnose.scene import Scene
from patchwarden.project import Project
from patchwarden.records.attempt import Answer, Question
from patchwarden.records.diagnosis import Check, Diagnosis
from patchwarden.records.finding import Finding
from patchwarden.records.incident import Incident
from patchwarden.runs.context import RunContext

DIAGNOSIS = "diagnosis.json"
_OUTLINE = 8000


def inquire(
    run: RunContext,
    project: Project,
    agent: Agent,
    incident: Incident,
    *,
    reflect: bool = False,
    extra_prompt: str = "",
    extra_checks: Sequence[Check] = (),
) -> Verdict:
    """Ask the model for a diagnosis, and check its answer.

    `extra_prompt` ends the diagnoser's system prompt. `extra_checks` see an answer once its
    citations hold; without any, an answer with capability calls is refused.
    """

    def ask(question: Question) -> Answer:
        run.scope.report(f"The {question.role} is reading")
        return agent.ask(question)

    def record(number: int, findings: tuple[Finding, ...]) -> None:
        found = [finding.model_dump(mode="json") for finding in findings]
        run.log.append("answer", {"worker": f"diagnoser-{number}", "findings": [*found]})

    base, settings = project.base, project.settings.agent
    files = visible_files(project.repository, base.tree, base.hidden)
    scale = scale_for(context_tokens(settings))
    return Inquiry(
        Scene(incident, base, files, partial(project.repository.read, base.tree)),
        ask,
        outline=outline(files, int(_OUTLINE * scale)),
        guidance=settings.guidance,
        extra_prompt=extra_prompt,
        extra_checks=extra_checks,
        scale=scale,
        on_verdict=record,
    ).run(reflect)


def require_diagnosis(run: RunContext, verdict: Verdict) -> Diagnosis:
    """Record and return a diagnosis that passed every check. Raises `NoDiagnosis`."""
    run.note(verdict.findings)
    if verdict.diagnosis is None:
        raise NoDiagnosis(
            "The model gave no diagnosis that passed the checks.",
            "Add evidence or an exact input, or try a more capable model.",
        )
    # Files and proposals are made of it, and those are stored exactly as they are given.
    plain = run.log.publishable("diagnosis", verdict.diagnosis)
    diagnosis = Diagnosis.model_validate(plain)
    content = f"{diagnosis.model_dump_json(indent=2)}\n".encode()
    run.log.append("diagnosis", diagnosis, {DIAGNOSIS: content})
    return diagnosis
