"""One turn of the loop: what a worker is asked, and what comes of it."""

from collections.abc import Callable
from typing import Literal

from pydantic import Field, JsonValue

from patchwarden.records.approval import FixPlan
from patchwarden.records.base import Record
from patchwarden.records.finding import Finding
from patchwarden.records.incident import Incident
from patchwarden.records.patch import Base
from patchwarden.records.usage import Usage

Ending = Literal["answered", "out_of_turns", "out_of_money", "stuck", "interrupted"]


class Feedback(Record):
    """Why the last attempt was refused: the one thing that flows back to the model."""

    findings: tuple[Finding, ...]
    diff: str


class Assignment(Record):
    role: Literal["fixer", "examiner"]
    prompt: str = ""
    """The file that holds the system prompt, if it is not named after the role."""
    number: int
    """The attempt, from 1."""
    incident: Incident
    base: Base
    test_command: str
    failing_tests: tuple[str, ...] = ()
    """For a failing-CI incident, what the baseline reproduced."""
    plan: FixPlan | None = None
    """From a diagnosis, if there was one. Only the fixer is shown it."""
    approved: bool = False
    """Whether the plan's paths bind."""
    feedback: Feedback | None = None


class ToolCall(Record):
    name: str
    arguments: dict[str, JsonValue]
    result: str
    """Its beginning."""
    failed: bool = False


class Proposal(Record):
    """What a worker left behind. None of it is trusted."""

    ending: Ending
    """A worker is "stuck" when its replies stay malformed, truncated, repeated or too long.
    It is "interrupted" when the provider or the time gave out after it had made edits."""
    summary: str
    """The model's closing words."""
    tree: str | None
    """The base's tree with the workspace's edits; None if it edited nothing."""
    findings: tuple[Finding, ...] = ()
    """An error here, such as a path that Git refuses, refuses the attempt."""
    usage: Usage = Usage()


class Attempt(Record):
    number: int
    summary: str
    tree: str | None
    paths: tuple[str, ...] = ()
    verdict: Literal["verified", "refused", "declined"]
    findings: tuple[Finding, ...] = ()
    usage: Usage = Usage()


class Question(Record):
    """Work for a worker that can only read."""

    role: str
    """Such as "diagnoser": it names the worker in the record, and its part in a script."""
    number: int = 1
    """Which of the role's workers this is, from 1."""
    system_prompt: str
    message: str = Field(exclude=True, repr=False)
    """Never serialised, like `files`: it may quote evidence."""
    tree: str
    hidden: tuple[str, ...] = ()
    files: dict[str, str] = Field(default_factory=dict, exclude=True, repr=False)
    """More files to read, by name. They appear under `folder`, in place of any of the tree's."""
    folder: str = "evidence"


class Answer(Record):
    """What a reading worker said and did. None of it is trusted."""

    ending: Ending
    text: str
    """The model's closing words; empty unless it answered."""
    calls: tuple[ToolCall, ...] = ()
    findings: tuple[Finding, ...] = ()
    """Why it stopped, if it did not answer."""
    usage: Usage = Usage()


Ask = Callable[[Question], Answer]
