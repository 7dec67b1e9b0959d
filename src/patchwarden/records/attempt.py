"""One turn of the loop: what a worker is asked, and what comes of it."""

from typing import Literal

from pydantic import JsonValue

from patchwarden.records.base import Record
from patchwarden.records.finding import Finding
from patchwarden.records.incident import Incident
from patchwarden.records.patch import Base
from patchwarden.records.usage import Usage


class Feedback(Record):
    """Why the last attempt was refused: the one thing that flows back to the model."""

    findings: tuple[Finding, ...]
    diff: str


class Assignment(Record):
    role: Literal["fixer", "examiner"]
    number: int
    """The attempt, from 1."""
    incident: Incident
    base: Base
    test_command: str
    failing_tests: tuple[str, ...] = ()
    """For a failing-CI incident, what the baseline reproduced."""
    feedback: Feedback | None = None


class ToolCall(Record):
    name: str
    arguments: dict[str, JsonValue]
    result: str
    """Its beginning."""
    failed: bool = False


class Proposal(Record):
    """What a worker left behind. None of it is trusted."""

    ending: Literal["answered", "out_of_turns", "out_of_money", "stuck"]
    """A worker is "stuck" when its replies stay malformed, truncated, repeated or too long."""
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
