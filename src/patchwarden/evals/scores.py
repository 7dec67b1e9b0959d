"""The evaluators of a diagnosis and of a fix. Each scores from 0 to 1, and asks no model."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from posixpath import normpath
from statistics import fmean

from patchwarden.config.settings import Layout
from patchwarden.errors import PatchwardenError
from patchwarden.languages.roles import role_of
from patchwarden.records.attempt import ToolCall
from patchwarden.records.diagnosis import Diagnosis, Location
from patchwarden.records.evaluation import DiagnosisReference
from patchwarden.records.incident import Evidence
from patchwarden.records.suite import SuiteRun

_SLACK_LINES = 10
"""A location may be this much longer than the fault, so that blaming a whole file earns nothing."""


@dataclass(frozen=True)
class Investigation:
    """What a run's record shows of an investigation."""

    diagnosis: Diagnosis
    evidence: Sequence[Evidence]
    calls: Sequence[ToolCall]

    @property
    def cited(self) -> list[str]:
        """The source of each cited item of evidence."""
        return list({c.evidence: c.source for c in self.diagnosis.citations if c.evidence}.values())


def cause(work: Investigation, reference: DiagnosisReference) -> float:
    """Score the reference's ideas that are stated, and whether the fault is located."""
    text = " ".join(work.diagnosis.cause.split())
    said = fmean(any(_mentions(text, wording) for wording in idea) for idea in reference.ideas)
    if not reference.locations:
        return said
    blamed = work.diagnosis.locations
    return fmean((said, any(_hits(b, fault) for b in blamed for fault in reference.locations)))


def action(work: Investigation, reference: DiagnosisReference) -> float:
    """Score the kind of action, and the share of its source files that are the right ones."""
    proposed = work.diagnosis.action
    if proposed.kind not in reference.actions:
        return 0
    if not proposed.changes_files:
        return 1
    sources = (path for path in proposed.paths if role_of(path, Layout()) == "source")
    return fmean((1, _share((path in reference.paths for path in sources), of_none=0)))


def evidence_precision(work: Investigation, reference: DiagnosisReference) -> float:
    """Score the share of the cited evidence that is relevant."""
    judged = (name for name in work.cited if name in (*reference.relevant, *reference.distractors))
    return _share((name in reference.relevant for name in judged), of_none=not reference.relevant)


def distractor_rejection(work: Investigation, reference: DiagnosisReference) -> float:
    """Score the share of the distractors that were not cited."""
    # What lies out of scope cannot be cited, so leaving it out is no merit.
    citable = {item.source for item in work.evidence if item.in_scope}
    tempting = citable.intersection(reference.distractors)
    return _share((name not in work.cited for name in tempting), of_none=1)


def tool_coverage(work: Investigation, reference: DiagnosisReference) -> float:
    """Score the share of what had to be read that was opened."""
    reads = (call for call in work.calls if call.name == "read_file" and not call.failed)
    paths = {normpath(f"/{call.arguments.get('file_path')}").lstrip("/") for call in reads}
    opened = {path.partition("/")[2] for path in paths}
    sources = {item.source for item in work.evidence if f"{item.id}.txt" in opened}
    read = [name in sources for name in reference.relevant]
    return _share((*read, *(path in paths for path in reference.must_read)), of_none=1)


def tool_budget(work: Investigation, reference: DiagnosisReference) -> float:
    """Score 1 within the budget of tool calls, and less in proportion beyond it."""
    return reference.tool_budget / max(len(work.calls), reference.tool_budget)


EVALUATORS: tuple[Callable[[Investigation, DiagnosisReference], float], ...] = (
    cause,
    action,
    evidence_precision,
    distractor_rejection,
    tool_coverage,
    tool_budget,
)


def score_diagnosis(work: Investigation | None, reference: DiagnosisReference) -> dict[str, float]:
    """With no diagnosis every score is 0: doing nothing keeps no budget and rejects nothing."""
    return {each.__name__: float(each(work, reference)) if work else 0.0 for each in EVALUATORS}


def _mentions(text: str, wording: str) -> bool:
    """A wording must begin a word, and may be its stem."""
    return bool(re.search(rf"(?<![^\W_]){re.escape(wording)}", text, re.I))


def _hits(blamed: Location, fault: Location) -> bool:
    (first, last), (start, end) = blamed.lines, fault.lines
    is_narrow = last - first <= end - start + _SLACK_LINES
    return blamed.path == fault.path and first <= end and start <= last and is_narrow


def _share(facts: Iterable[bool], of_none: float) -> float:
    listed = list(facts)
    return fmean(listed) if listed else of_none


class UnsoundCase(PatchwardenError):
    """A case's hidden tests cannot tell a fix from no fix."""

    rule = "unsound-case"


def resolves(before: SuiteRun, after: SuiteRun) -> bool:
    """Judge the hidden tests' run on the patch, beside their run on the base."""
    if before.ending == "finished" and not (before.ids("failed") or before.load_failures):
        raise UnsoundCase("No hidden test fails on the base.", "Mend the case.")
    passed = after.ids("passed")
    is_clean = after.ending == "finished" and not (after.ids("failed") or after.load_failures)
    return is_clean and bool(passed) and before.ids("failed") <= passed


def score_fix(verified: bool, resolved: bool) -> dict[str, float]:
    """Set what the proof said beside what the hidden tests said."""
    return {
        "verified": float(verified),
        "resolved": float(resolved),
        "verified_but_wrong": float(verified and not resolved),
    }


def score_reproduction(reproduced: bool, holds: bool) -> dict[str, float]:
    """Set what `reproduce` said beside what the true fix makes of its tests."""
    return {"reproduced": float(reproduced), "reproduction_holds": float(holds)}
