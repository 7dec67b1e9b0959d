"""The bounded conversation: an answer, one repair, and on request a critique and one revision."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from patchwarden.agent.agent import Agent
from patchwarden.agent.prompts import outline, prompts_in, scale_for
from patchwarden.agent.providers import context_tokens
from patchwarden.agent.workspace import visible_files
from patchwarden.diagnose.checks import LinesRead, Sources, diagnosis_of, faults, no_calls
from patchwarden.diagnose.replies import Claim, Critique, Malformed, parse
from patchwarden.errors import PatchwardenError
from patchwarden.project import Project
from patchwarden.records.attempt import Answer, Question
from patchwarden.records.diagnosis import Diagnosis
from patchwarden.records.finding import Finding, errors
from patchwarden.records.incident import Incident
from patchwarden.runs.context import RunContext

DiagnosisCheck = Callable[[Diagnosis], Iterable[Finding]]
"""A further rule. An error refuses the answer, and the model is told its message and remedy."""

_PROMPTS = Path(__file__).with_name("prompts")


DIAGNOSIS = "diagnosis.json"
_OUTLINE = 8000


class NoDiagnosis(PatchwardenError):
    """The model gave no answer that complies."""

    outcome = "exhausted"
    rule = "no-diagnosis"


class CheckedAnswer(NamedTuple):
    """One worker's answer, with what the checks made of it."""

    diagnosis: Diagnosis | None
    """None if any finding is an error."""
    findings: tuple[Finding, ...]
    answer: Answer


@dataclass
class Inquiry:
    """Asks for one diagnosis. Each question goes to a fresh worker."""

    sources: Sources
    ask: Callable[[Question], Answer]
    outline: str = ""
    guidance: Sequence[str] = ()
    extra_prompt: str = ""
    """Trusted text for the diagnoser, such as the capabilities on offer."""
    extra_checks: Sequence[DiagnosisCheck] = ()
    """With none, nothing could check a capability call, so every call is refused."""
    scale: float = 1
    on_verdict: Callable[[int, tuple[Finding, ...]], None] = lambda number, findings: None
    _asked: int = field(default=0, init=False)

    def run(self, reflect: bool = False) -> CheckedAnswer:
        verdict = self._diagnose()
        # A worker that met a limit would only meet it again.
        if verdict.diagnosis is None and verdict.answer.ending == "answered":
            verdict = self._diagnose(earlier=verdict.answer.text, faults=errors(verdict.findings))
        return self._reflect(verdict) if reflect and verdict.diagnosis else verdict

    def _reflect(self, first: CheckedAnswer) -> CheckedAnswer:
        answer = self._ask("critic", 1, proposed=first.answer.text)
        try:
            objections = parse(answer.text, Critique).objections
        except Malformed:
            return _concluded(first, None, "no-critique", "The critic gave no usable answer.")
        if not objections:
            return _concluded(first, "upheld")
        revised = self._diagnose(earlier=first.answer.text, objections=objections)
        if revised.diagnosis:
            return _concluded(revised, "revised")
        listed = "\n".join(objections)
        message = f"A critic objected, and the revision failed the checks.\n{listed}"
        return _concluded(first, "disputed", "disputed-diagnosis", message)

    def _diagnose(self, **values: object) -> CheckedAnswer:
        self._asked += 1
        verdict = self._check(self._ask("diagnoser", self._asked, **values))
        self.on_verdict(self._asked, verdict.findings)
        return verdict

    def _check(self, answer: Answer) -> CheckedAnswer:
        if answer.ending != "answered":
            stops = tuple(f.model_copy(update={"severity": "error"}) for f in answer.findings)
            return CheckedAnswer(None, stops, answer)
        try:
            claim = parse(answer.text, Claim)
        except Malformed as error:
            message = f"The answer is not in the required form. {error}"
            fault = Finding(rule="malformed-answer", severity="error", message=message)
            return CheckedAnswer(None, (fault,), answer)
        # Only this worker's reads count: it never saw what an earlier one read.
        if found := tuple(dict.fromkeys(faults(claim, self.sources, LinesRead(answer.calls)))):
            return CheckedAnswer(None, found, answer)
        diagnosis = diagnosis_of(claim, self.sources)
        found = tuple(f for check in self.extra_checks or (no_calls,) for f in check(diagnosis))
        return CheckedAnswer(None if errors(found) else diagnosis, found, answer)

    def _ask(self, role: str, number: int, **values: object) -> Answer:
        prompts, sources = prompts_in(_PROMPTS, self.scale), self.sources
        message = prompts.get_template("brief.md").render(
            sources=sources, outline=self.outline, guidance=self.guidance, **values
        )
        question = Question(
            role=role,
            number=number,
            system_prompt=prompts.get_template(f"{role}.md").render(extra=self.extra_prompt),
            message=message,
            tree=sources.base.tree,
            hidden=sources.base.hidden,
            files=sources.evidence_files,
            folder=sources.folder,
        )
        return self.ask(question)


def _concluded(
    verdict: CheckedAnswer, reflection: str | None, rule: str = "", warning: str = ""
) -> CheckedAnswer:
    assert verdict.diagnosis
    added = (Finding(rule=rule, severity="warning", message=warning),) if rule else ()
    return verdict._replace(
        diagnosis=verdict.diagnosis.model_copy(update={"reflection": reflection}),
        findings=verdict.findings + added,
    )


def inquire(
    run: RunContext,
    project: Project,
    agent: Agent,
    incident: Incident,
    *,
    reflect: bool = False,
    extra_prompt: str = "",
    extra_checks: Sequence[DiagnosisCheck] = (),
) -> CheckedAnswer:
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
        Sources(incident, base, files, partial(project.repository.read, base.tree)),
        ask,
        outline=outline(files, int(_OUTLINE * scale)),
        guidance=settings.guidance,
        extra_prompt=extra_prompt,
        extra_checks=extra_checks,
        scale=scale,
        on_verdict=record,
    ).run(reflect)


def require_diagnosis(run: RunContext, verdict: CheckedAnswer) -> Diagnosis:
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
