"""The first step of a capability's life: a model proposes a record, or a person hands one in."""

from functools import partial
from pathlib import Path

from pydantic import ConfigDict, JsonValue

from patchwarden.attempt.agent import Agent
from patchwarden.attempt.providers import context_tokens
from patchwarden.attempt.survey import outline
from patchwarden.attempt.workspace import visible_files
from patchwarden.capabilities.briefs import render
from patchwarden.capabilities.drafts import from_proposer, vetted
from patchwarden.capabilities.registry import parse_json
from patchwarden.diagnosis.replies import Malformed, parse
from patchwarden.diagnosis.scene import Seen
from patchwarden.errors import InvalidInput, Outcome, PatchwardenError
from patchwarden.flows.deception import deceptions
from patchwarden.flows.diagnose import investigate
from patchwarden.flows.hiring import hire
from patchwarden.flows.intake import Intake, take_in
from patchwarden.flows.project import Project, open_project
from patchwarden.flows.session import Options, Session, conduct
from patchwarden.host.prompts import scale_for
from patchwarden.host.text import read_bytes
from patchwarden.records.attempt import Answer, Question
from patchwarden.records.base import Record
from patchwarden.records.canonical import canonical, digest
from patchwarden.records.capability import Capability, Prerequisite
from patchwarden.records.diagnosis import Diagnosis
from patchwarden.records.finding import Finding
from patchwarden.records.incident import Incident
from patchwarden.records.registry import DRAFT_FILE, Draft
from patchwarden.records.result import Result
from patchwarden.records.settings.parse import validate

_ANSWERS = 2
_OUTLINE = 8000
_LARGEST_KB = 64

Vetted = tuple[Capability, list[Finding]]


class NoCapability(PatchwardenError):
    outcome = "exhausted"
    rule = "capability-not-saved"


class _Said(Record):
    """Just enough to find the record in a reply."""

    model_config = ConfigDict(extra="allow")

    command: JsonValue


def propose(options: Options, intake: Intake) -> Result:
    def flow(session: Session) -> Outcome:
        project = open_project(session)
        incident = take_in(session, project, intake)
        agent = hire(session, project)
        diagnosis = investigate(session, project, agent, incident)
        _save(session, project, _ask(session, project, agent, incident, diagnosis))
        return "done"

    return conduct("capability", options, flow)


def adopt(options: Options, file: Path) -> Result:
    """Take a record that a person wrote. Its prerequisites are looked for in the trusted commit."""

    def flow(session: Session) -> Outcome:
        project = open_project(session)
        data = parse_json(read_bytes(file, "capability file", _LARGEST_KB), str(file))
        capability = validate(Capability, data, str(file))
        _save(session, project, vetted(capability, partial(_holds, project), session.scope.secrets))
        return "done"

    return conduct("capability", options, flow)


def _ask(
    session: Session, project: Project, agent: Agent, incident: Incident, diagnosis: Diagnosis
) -> Vetted:
    base, scale = project.base, scale_for(context_tokens(project.settings.agent))
    files = outline(
        visible_files(project.repository, base.tree, base.hidden), int(_OUTLINE * scale)
    )
    brief = partial(
        render, "brief.md", scale, outline=files, incident=incident, diagnosis=diagnosis
    )
    earlier = refusal = ""
    for number in range(1, _ANSWERS + 1):
        session.scope.report("The proposer is reading")
        question = Question(
            role="proposer",
            number=number,
            system_prompt=render("proposer.md"),
            message=brief(earlier=earlier, refusal=refusal),
            tree=base.tree,
            hidden=base.hidden,
        )
        answer = agent.ask(question)
        try:
            return _vet(session, project, answer, diagnosis)
        except (Malformed, InvalidInput) as error:
            earlier, refusal = answer.text, str(error)
        if answer.ending != "answered":
            session.findings += answer.findings
            break
    raise NoCapability(
        f"The model gave no record that can be saved. {refusal}",
        "Try a more capable model, or write the record yourself and give it with --file.",
    )


def _vet(session: Session, project: Project, answer: Answer, diagnosis: Diagnosis) -> Vetted:
    capability = from_proposer(parse(answer.text, _Said).model_dump(), diagnosis)
    seen = Seen(answer.calls)

    def observed(needed: Prerequisite) -> bool:
        return seen.covers_all(needed.path) and _holds(project, needed)

    return vetted(capability, observed, session.scope.secrets)


def _holds(project: Project, needed: Prerequisite) -> bool:
    base = project.base
    visible = needed.path in visible_files(project.repository, base.tree, base.hidden)
    return visible and needed.holds(project.repository.read(base.tree, needed.path))


def _save(session: Session, project: Project, found: Vetted) -> None:
    capability, stripped = found
    names = (*capability.allowed_targets, *capability.max_blast_radius.paths)
    draft = Draft(
        digest=digest(capability),
        seen_commit=project.base.commit if session.model else None,
        findings=(*stripped, *deceptions(capability, names)),
    )
    session.log.append("draft", draft, {DRAFT_FILE: canonical(capability)})
    session.findings += draft.findings
    session.details |= {"digest": draft.digest, "capability": capability.model_dump(mode="json")}
