"""One turn of the loop: what a worker is asked, what comes of it, and what it cost."""

from typing import ClassVar, Literal

from pydantic import Field, JsonValue

from patchwarden.records.base import Record
from patchwarden.records.finding import Finding

AgentEnding = Literal["answered", "out_of_turns", "out_of_money", "stuck", "interrupted"]


class Usage(Record):
    """What requests to a model took, in tokens and money."""

    requests: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    """The part of `input_tokens` that the provider's cache served."""
    output_tokens: int = 0
    cost_usd: float | None = 0.0
    """None when the model's price is not known."""

    def __add__(self, other: "Usage") -> "Usage":
        mine, theirs = self.cost_usd, other.cost_usd
        return Usage(
            requests=self.requests + other.requests,
            input_tokens=self.input_tokens + other.input_tokens,
            cached_tokens=self.cached_tokens + other.cached_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cost_usd=None if mine is None or theirs is None else mine + theirs,
        )


class ToolCall(Record):
    """One use of a tool by the model, and what it was told."""

    name: str
    arguments: dict[str, JsonValue]
    result: str
    """Its beginning."""
    failed: bool = False


class AgentResult(Record):
    """What a worker left behind. None of it is trusted."""

    ending: AgentEnding
    """A worker is "stuck" when its replies stay malformed, truncated, repeated or too long.
    It is "interrupted" when the provider or the time gave out after it had made edits."""
    summary: str
    """The model's closing words."""
    tree: str | None
    """The tree that it started from, with its edits; None if it changed nothing."""
    tried_to_edit: bool = False
    findings: tuple[Finding, ...] = ()
    """An error here, such as a path that Git refuses, refuses the attempt."""
    usage: Usage = Usage()


class Attempt(Record):
    """One try at a fix, and the verdict on it."""

    number: int
    summary: str
    tree: str | None
    paths: tuple[str, ...] = ()
    verdict: Literal["verified", "refused", "declined"]
    findings: tuple[Finding, ...] = ()
    usage: Usage = Usage()


class Unverified(Record):
    """The best patch of a run that verified none. Policy allowed it."""

    FILE: ClassVar[str] = "unverified.diff"

    attempt: int
    commit: str
    """What it applies to."""
    tree: str
    paths: tuple[str, ...]
    summary: str
    """The model's words about it."""
    refused_by: tuple[str, ...]
    """The rules that refused it; none if the run ended before a verdict."""
    kind: str | None
    """The kind under which `check` can prove it, once mended. A failed CI run's has none."""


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

    ending: AgentEnding
    text: str
    """The model's closing words; empty unless it answered."""
    calls: tuple[ToolCall, ...] = ()
    findings: tuple[Finding, ...] = ()
    """Why it stopped, if it did not answer."""
    usage: Usage = Usage()
