"""Putting one task, or the plan, to a fresh worker, and reading its answer.

The reading is tolerant of form, but never takes nonsense for "no findings".
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from jinja2 import Environment

from patchwarden.agent.prompts import prompts_in
from patchwarden.config.settings import AgentSettings
from patchwarden.errors import PatchwardenError
from patchwarden.host.secrets import Secrets
from patchwarden.records.attempt import Answer, Question
from patchwarden.records.review import (
    LEVELS,
    REVIEW_TYPES,
    Level,
    PlannedTask,
    RawFinding,
    ReviewType,
    TaskRequest,
    TaskResult,
)
from patchwarden.review.changes import PullRequestDiff, diff_of, key_of, name_of

T = TypeVar("T")

_PROMPTS = Path(__file__).with_name("prompts")
_PART = 60_000
"""The characters of a diff that one worker is shown. A longer diff takes several."""
_REMINDER = "\nAn earlier answer could not be read. End with the JSON object, with every field.\n"


_MOST_CLAIMS = 50
_LONGEST_TEXT = 2000
_THOUGHTS = re.compile(r"\A\s*<(think|thinking)>.*?</\1>", re.S)
_FENCED = re.compile(r"^\s*```\w*\s*\n(.*?)^\s*```", re.S | re.M)
_NOTHING = re.compile(r"no (findings|issues|problems)( (were )?found)?\.?", re.I)
_DECODER = json.JSONDecoder(strict=False)
_LEVELS: dict[str, Level] = {
    **{level: level for level in LEVELS},
    "blocker": "critical",
    **dict.fromkeys(("error", "major"), "high"),
    **dict.fromkeys(("minor", "nit", "info", "note", "suggestion"), "low"),
}
_TYPES: dict[str, ReviewType] = {
    **{kind: kind for kind in REVIEW_TYPES},
    **dict.fromkeys(("bug", "logic", "error"), "correctness"),
    **dict.fromkeys(("test", "tests", "testing", "test coverage"), "test_coverage"),
}
_NO_REPLACEMENT = re.compile(r"(none|null|n/a|\.\.\.)?", re.I)


class Unanswered(PatchwardenError):
    """One question got no usable answer, which says nothing about the next."""

    rule = "unanswered"


class OutOfMoney(PatchwardenError):
    """The run's budget allows no more requests."""

    rule = "out-of-money"


@dataclass(frozen=True)
class Reviewer:
    """Asks about tasks, and names each answer by all that it depends on."""

    comparison: PullRequestDiff
    ask: Callable[[Question], Answer]
    settings: AgentSettings
    secrets: Secrets
    hidden: tuple[str, ...] = ()
    conventions: str = ""
    """What the trusted commit asks of contributors and agents."""
    scale: float = 1

    def key(self, task: PlannedTask) -> str:
        change = self.comparison.changes[task.file_path]
        return key_of(change.identity, self._setups[task.review_type])

    def review(self, task: PlannedTask, number: int) -> TaskResult:
        change = self.comparison.changes[task.file_path]
        rows = diff_of(self.comparison.repository, change).rows()
        # Before it is cut: half a secret would not be recognised.
        text = self.secrets.redact("\n".join(rows))
        parts = list(_parts(text.split("\n"), int(_PART * self.scale)))
        claims: list[RawFinding] = []
        for index, part in enumerate(parts, 1):
            message = self._prompts.get_template("task.md").render(
                review_type=task.review_type,
                change=change,
                old_name=name_of(change.old_path),
                diff=part,
                part=index,
                parts=len(parts),
                size=_PART,
            )
            system = self._system(task.review_type)
            claims += self._answer("reviewer", number, system, message, read_findings)
        return TaskResult(key=self.key(task), claims=tuple(claims))

    def refinement_key(self, tasks: Sequence[PlannedTask]) -> str:
        return key_of([self.key(task) for task in tasks], _source("planner.md"))

    def refine(self, tasks: Sequence[PlannedTask]) -> TaskResult:
        message = self._prompts.get_template("plan.md").render(tasks=tasks)
        wishes = self._answer("planner", 1, _source("planner.md"), message, read_task_requests)
        return TaskResult(key=self.refinement_key(tasks), wishes=wishes)

    def _answer(
        self, role: str, number: int, system: str, message: str, read: Callable[[str], T]
    ) -> T:
        for reminder in ("", _REMINDER):
            question = Question(
                role=role,
                number=number,
                system_prompt=system,
                message=message + reminder,
                tree=self.comparison.new_tree,
                hidden=self.hidden,
            )
            answer = self.ask(question)
            if answer.ending != "answered":
                stop = OutOfMoney if answer.ending == "out_of_money" else Unanswered
                raise stop(" ".join(finding.message for finding in answer.findings))
            try:
                return read(answer.text)
            except UnreadableAnswer:
                continue
        raise Unanswered("The model's answer could not be read, twice.")

    def _system(self, review_type: str) -> str:
        return self._prompts.get_template("reviewer.md").render(
            review_type=review_type, conventions=self.conventions, guidance=self.settings.guidance
        )

    @cached_property
    def _setups(self) -> dict[str, str]:
        """For each type, the digest of all but the file that decides an answer."""
        shared = (self.settings.model, self.settings.options, _source("task.md"))
        return {kind: key_of(self._system(kind), *shared) for kind in REVIEW_TYPES}

    @cached_property
    def _prompts(self) -> Environment:
        return prompts_in(_PROMPTS, self.scale)


def _source(name: str) -> str:
    return (_PROMPTS / name).read_text(encoding="utf-8")


def _parts(rows: Iterable[str], size: int) -> Iterator[str]:
    """Pack rows into parts. Nothing is left out: a row that is too long goes on in the next."""
    part = ""
    for row in rows:
        for start in range(0, len(row), size - 1):
            piece = row[start : start + size - 1] + "\n"
            if len(part) + len(piece) > size:
                yield part
                part = ""
            part += piece
    yield part


class UnreadableAnswer(ValueError):
    """The answer says neither what was found nor that nothing was."""


def read_findings(text: str) -> tuple[RawFinding, ...]:
    """Return an answer's findings, the most severe first, or raise `UnreadableAnswer`."""
    if _NOTHING.fullmatch(text.strip()):
        return ()
    claims = [_claim(entry) for entry in _entries(text, "findings", "issues", "comments")]
    if claims and not any(claim.line for claim in claims):
        raise UnreadableAnswer
    return tuple(sorted(claims, key=lambda claim: LEVELS.index(claim.severity))[:_MOST_CLAIMS])


def read_task_requests(text: str) -> tuple[TaskRequest, ...]:
    """Return the tasks that an answer asks for, or raise `UnreadableAnswer`."""
    return tuple(
        TaskRequest(path=_path(entry), review_type=kind, priority=_level(entry))
        for entry in _entries(text, "tasks")
        for kind in REVIEW_TYPES
        if kind == _text(entry, "review_type", "type").lower()
    )


def _entries(text: str, *names: str) -> list[Mapping[str, Any]]:
    """Return the list that the answer holds, under one of these names or on its own."""
    text = _THOUGHTS.sub("", text).strip()
    openings = re.finditer(rf'"(?:{"|".join(names)})"\s*:\s*(?=\[)', text, re.I)
    lists = [_value_at(text, opening.end()) for opening in openings] or list(_bare_lists(text))
    entries = [entry for found in lists for entry in found or ()]
    # Beside a list that is broken off, or an excuse, an empty one proves nothing.
    if not entries and (not lists or None in lists or re.search(r'"error"\s*:\s*"[^"]', text)):
        raise UnreadableAnswer
    plain = [{k.lower(): v for k, v in e.items()} if isinstance(e, dict) else {} for e in entries]
    return [*plain, *({} for found in lists if found is None)]


def _bare_lists(text: str) -> Iterator[Any]:
    """Yield what stands alone: the `[]` in a sentence is no answer."""
    for block in _FENCED.findall(text) or [text]:
        block = block.strip()
        if block[:1] + block[-1:] in ("[]", "{}"):
            yield _value_at(f"[{block}]" if block[0] == "{" else block, 0, whole=True)


def _value_at(text: str, start: int, whole: bool = False) -> Any:
    for source in (text[start:], re.sub(r",(?=\s*[]}])", "", text[start:])):
        with suppress(ValueError, RecursionError):
            value, end = _DECODER.raw_decode(source)
            return None if whole and end < len(source) else value
    return None


def _claim(entry: Mapping[str, Any]) -> RawFinding:
    line = re.match(r"L?(\d{1,9})\b", _text(entry, "line", "line_number", "start_line"))
    quote = _text(entry, "quote", "quoted_text", "snippet", "code", "evidence")
    if replacement := _code(entry, "replacement"):
        # Only its own indentation tells how that of the replacement is meant.
        quote = _code(entry, "quote") or quote
    parts = (
        _text(entry, "title", "summary"),
        _text(entry, "message", "description", "body", "comment", "explanation", "detail"),
        _text(entry, "suggestion", "recommendation", "fix"),
    )
    message = "\n\n".join(dict.fromkeys(filter(None, parts)))[:_LONGEST_TEXT]
    if not (line and quote and message):
        return RawFinding()
    return RawFinding(
        path=_path(entry),
        line=int(line[1]),
        quote=quote,
        severity=_level(entry),
        message=message,
        review_type=_TYPES.get(_text(entry, "type", "review_type", "category").lower()),
        replacement=replacement,
    )


def _code(entry: Mapping[str, Any], name: str) -> str:
    """Return code exactly as given, or nothing. A field left empty never means "delete it"."""
    value = entry.get(name)
    if not isinstance(value, str) or _NO_REPLACEMENT.fullmatch(value.strip()):
        return ""
    return value if value.encode(errors="replace").decode() == value else ""


def _path(entry: Mapping[str, Any]) -> str:
    return _text(entry, "path", "file_path", "file", "filename")


def _level(entry: Mapping[str, Any]) -> Level:
    return _LEVELS.get(_text(entry, "severity", "priority").lower(), "medium")


def _text(entry: Mapping[str, Any], *names: str) -> str:
    values = (str(value).strip() for name in names if type(value := entry.get(name)) in (str, int))
    # JSON can hold half of a surrogate pair, which no record can.
    return next(filter(None, values), "").encode(errors="replace").decode()
