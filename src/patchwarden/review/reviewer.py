"""Putting one task, or the plan, to a fresh worker."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from jinja2 import Environment

from patchwarden.agent.templates import prompts_in
from patchwarden.config.settings import AgentSettings
from patchwarden.errors import PatchwardenError
from patchwarden.host.secrets import Secrets
from patchwarden.records.attempt import Ask, Question
from patchwarden.records.review import REVIEW_TYPES, RawFinding, ReviewTask, TaskResult, key_of
from patchwarden.review.answers import Malformed, read_claims, read_wishes
from patchwarden.review.changes import Comparison, name_of
from patchwarden.review.diff import diff_of

T = TypeVar("T")

_PROMPTS = Path(__file__).with_name("prompts")
_PART = 60_000
"""The characters of a diff that one worker is shown. A longer diff takes several."""
_REMINDER = "\nAn earlier answer could not be read. End with the JSON object, with every field.\n"


class Unanswered(PatchwardenError):
    """One question got no usable answer, which says nothing about the next."""

    rule = "unanswered"


class OutOfMoney(PatchwardenError):
    rule = "out-of-money"


@dataclass(frozen=True)
class Reviewer:
    comparison: Comparison
    ask: Ask
    settings: AgentSettings
    secrets: Secrets
    hidden: tuple[str, ...] = ()
    conventions: str = ""
    """The trusted commit's AGENTS.md."""
    scale: float = 1

    def key(self, task: ReviewTask) -> str:
        change = self.comparison.changes[task.file_path]
        return key_of(change.identity, self._setups[task.review_type])

    def review(self, task: ReviewTask, number: int) -> TaskResult:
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
            claims += self._answer("reviewer", number, system, message, read_claims)
        return TaskResult(key=self.key(task), claims=tuple(claims))

    def refinement_key(self, tasks: Sequence[ReviewTask]) -> str:
        return key_of([self.key(task) for task in tasks], _source("planner.md"))

    def refine(self, tasks: Sequence[ReviewTask]) -> TaskResult:
        message = self._prompts.get_template("plan.md").render(tasks=tasks)
        wishes = self._answer("planner", 1, _source("planner.md"), message, read_wishes)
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
            except Malformed:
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
