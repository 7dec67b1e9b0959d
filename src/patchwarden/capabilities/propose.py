"""The first step of a capability's life: a model proposes a record, or a person hands one in."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, JsonValue

from patchwarden.agent.agent import Agent, create_agent
from patchwarden.agent.prompts import outline, scale_for
from patchwarden.agent.providers import context_tokens
from patchwarden.agent.workspace import visible_files
from patchwarden.approval.proposals import spoofing_warnings
from patchwarden.capabilities.registry import parse_json, render
from patchwarden.config.load import validate
from patchwarden.config.settings import CONFIG_PATH
from patchwarden.diagnose.checks import LinesRead
from patchwarden.diagnose.inquiry import inquire, require_diagnosis
from patchwarden.diagnose.replies import Malformed, parse
from patchwarden.errors import InvalidInput, PatchwardenError
from patchwarden.host.path_rules import matches
from patchwarden.host.secrets import Secrets
from patchwarden.host.text import read_bytes
from patchwarden.issues.load import Intake, load_issue
from patchwarden.project import Project, open_project
from patchwarden.records.attempt import Answer, Question
from patchwarden.records.base import Record, canonical, digest
from patchwarden.records.capability import Capability, Prerequisite
from patchwarden.records.diagnosis import Diagnosis
from patchwarden.records.finding import Finding
from patchwarden.records.incident import Incident
from patchwarden.records.registry import DRAFT_FILE, Draft, entry_path
from patchwarden.records.result import Result
from patchwarden.runs.context import Conclusion, Options, RunContext
from patchwarden.runs.lifecycle import start_run
from patchwarden.runs.store import redacted

_ANSWERS = 2
_OUTLINE = 8000
_LARGEST_KB = 64

Vetted = tuple[Capability, list[Finding]]


_OUT_OF_REACH = (CONFIG_PATH, entry_path("any"), ".github/workflows/any.yml")


class NoCapability(PatchwardenError):
    """The model gave no record that can be saved."""

    outcome = "exhausted"
    rule = "capability-not-saved"


class _Said(Record):
    """Just enough to find the record in a reply."""

    model_config = ConfigDict(extra="allow")

    command: JsonValue


def propose(options: Options, intake: Intake) -> Result:
    """Diagnose an issue, and have the model draft a capability that its fix needs."""

    def flow(run: RunContext) -> Conclusion:
        project = open_project(run)
        incident = load_issue(run, project, intake)
        agent = create_agent(run, project, incident)
        diagnosis = require_diagnosis(run, inquire(run, project, agent, incident))
        return _save(run, _ask(run, project, agent, incident, diagnosis), project.base.commit)

    return start_run("capability", options, flow)


def adopt(options: Options, file: Path) -> Result:
    """Take a record that a person wrote. Its prerequisites are looked for in the trusted commit."""

    def flow(run: RunContext) -> Conclusion:
        project = open_project(run)
        data = parse_json(read_bytes(file, "capability file", _LARGEST_KB), str(file))
        capability = validate(Capability, data, str(file))
        return _save(run, _vetted(capability, partial(_holds, project), run.scope.secrets), None)

    return start_run("capability", options, flow)


def _ask(
    run: RunContext, project: Project, agent: Agent, incident: Incident, diagnosis: Diagnosis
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
        run.scope.report("The proposer is reading")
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
            return _vet(run, project, answer, diagnosis)
        except (Malformed, InvalidInput) as error:
            earlier, refusal = answer.text, str(error)
        if answer.ending != "answered":
            run.note(answer.findings)
            break
    raise NoCapability(
        f"The model gave no record that can be saved. {refusal}",
        "Try a more capable model, or write the record yourself and give it with --file.",
    )


def _vet(run: RunContext, project: Project, answer: Answer, diagnosis: Diagnosis) -> Vetted:
    capability = _from_proposer(parse(answer.text, _Said).model_dump(), diagnosis)
    seen = LinesRead(answer.calls)

    def observed(needed: Prerequisite) -> bool:
        return seen.covers_all(needed.path) and _holds(project, needed)

    return _vetted(capability, observed, run.scope.secrets)


def _holds(project: Project, needed: Prerequisite) -> bool:
    base = project.base
    visible = needed.path in visible_files(project.repository, base.tree, base.hidden)
    return visible and needed.holds(project.repository.read(base.tree, needed.path))


def _save(run: RunContext, found: Vetted, seen_commit: str | None) -> Conclusion:
    capability, stripped = found
    names = (*capability.allowed_targets, *capability.max_blast_radius.paths)
    draft = Draft(
        digest=digest(capability),
        seen_commit=seen_commit,
        findings=(*stripped, *spoofing_warnings(capability, names)),
    )
    run.log.append("draft", draft, {DRAFT_FILE: canonical(capability)})
    return Conclusion(
        "done", draft.findings, output={"digest": draft.digest, "capability": capability}
    )


def _from_proposer(said: Mapping[str, Any], diagnosis: Diagnosis) -> Capability:
    """Complete a model's record with what code has checked, or raise `InvalidInput`."""
    ours = {"format": 1, "source_evidence": diagnosis.model_dump(mode="json")["citations"]}
    capability = validate(Capability, {**said, **ours}, "The record")
    cited = {citation.category for citation in diagnosis.citations}
    if unseen := set(capability.required_evidence) - cited:
        raise InvalidInput(
            f"The record requires evidence of the kind {min(unseen)}, which was not cited.",
            f"Require only kinds among: {', '.join(sorted(cited))}.",
        )
    return capability


def _vetted(
    capability: Capability, observed: Callable[[Prerequisite], bool], secrets: Secrets
) -> Vetted:
    """Strip the prerequisites that were never observed. Raise if the rest cannot be saved."""
    kept = tuple(filter(observed, capability.prerequisites))
    if not kept:
        wanted = "; ".join(needed.in_words for needed in capability.prerequisites)
        raise InvalidInput(
            f"None of the record's prerequisites was observed in the commit: {wanted}.",
            "Name a committed file on which the command depends. A model must have read all of it.",
        )
    stripped = [_stripped(needed) for needed in capability.prerequisites if needed not in kept]
    capability = capability.model_copy(update={"prerequisites": kept})
    for fault in _faults(capability, secrets):
        raise InvalidInput(f"The record cannot be saved: {fault}.", "Mend that.")
    return capability, stripped


def _faults(capability: Capability, secrets: Secrets) -> Iterator[str]:
    data = capability.model_dump(mode="json")
    if redacted(data, secrets) != data:
        yield "it holds what looks like a secret"
    for path in _OUT_OF_REACH:
        if matches(capability.max_blast_radius.paths, path):
            yield f"its blast radius reaches {path}; narrow it, or add the pattern !.github/**"
    for command in (capability.command, *capability.verification_steps):
        if not all(part.isascii() and part.isprintable() for part in command):
            yield "a command holds a character that is not printable ASCII"


def _stripped(needed: Prerequisite) -> Finding:
    return Finding(
        rule="prerequisite-stripped",
        severity="warning",
        message=f"The prerequisite {needed.path!a} was never observed as stated, and was removed.",
        remedy="Check that the capability is safe without it.",
    )
