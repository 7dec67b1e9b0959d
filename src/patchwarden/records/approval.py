"""What a person is asked to approve, and what they decide."""

from typing import Literal, Self

from pydantic import AwareDatetime, Field, PositiveFloat, PositiveInt

from patchwarden.kinds import ModelKind
from patchwarden.records.base import DIGEST_PATTERN, Record
from patchwarden.records.capability import PlannedCall
from patchwarden.records.incident import Comment

PROPOSAL_FILE = "proposal.json"

Verdict = Literal["approve", "reject"]


class Subject(Record):
    """The incident, without its text."""

    title: str
    number: int | None
    digest: str = Field(pattern=DIGEST_PATTERN)
    """Of all that a model is given: the text, the comments and the evidence."""


class Budget(Record):
    """The values under [limits] for the approved run."""

    max_attempts: PositiveInt
    max_turns: PositiveInt
    max_tokens: PositiveInt
    max_cost: PositiveFloat
    budget_seconds: PositiveFloat

    @classmethod
    def of(cls, limits: Record) -> Self:
        return cls.model_validate(limits.model_dump(include=set(cls.model_fields)))


class FixPlan(Record):
    """What a diagnosis hands to the fixer."""

    cause: str
    """In the model's words, like `summary`."""
    summary: str
    located_in: tuple[str, ...]
    """The files in which the diagnosis places the fault."""
    paths: tuple[str, ...]
    """The files that the fixer may change or add."""
    calls: tuple[PlannedCall, ...]
    """What runs on the fixer's edits, in this order."""


class Origin(Record):
    """Where on GitHub a proposal was asked for, so that a later job can read the same incident."""

    repository: str
    as_of: AwareDatetime
    """Later comments are no part of the incident."""
    hint: Comment | None
    """What followed the command."""


class ApprovalRequest(Record):
    """A run's `proposal.json`, whose SHA-256 is the digest that an approver gives."""

    format: Literal[1]
    run: str
    """The name of the run that made it, so that no two proposals share a digest."""
    incident: Subject
    kind: ModelKind = "fix"
    base_commit: str = Field(pattern="^[0-9a-f]{40}([0-9a-f]{24})?$")
    branch: str
    plan: FixPlan
    policy: str = Field(pattern=DIGEST_PATTERN)
    """The fingerprint of the configuration, its packs and the probes."""
    budget: Budget
    expires_at: AwareDatetime
    origin: Origin | None
    """If set, it can be decided only on GitHub; if not, only where it was made."""


class Decision(Record):
    """Who approved or rejected a proposal or a capability, and when."""

    format: Literal[1]
    digest: str = Field(pattern=DIGEST_PATTERN)
    """Of the record that was decided on."""
    verdict: Verdict
    by: str = Field(min_length=1, max_length=200)
    via: Literal["comment", "command", "embedded", "simulated"]
    """Only for a comment has anyone but the caller vouched for `by`."""
    at: AwareDatetime
