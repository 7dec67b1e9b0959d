"""A capability's way into the registry, and its entry there."""

from typing import Literal, Self

from pydantic import AwareDatetime, Field, JsonValue, PositiveInt, model_validator

from patchwarden.records.approval import Decision
from patchwarden.records.base import DIGEST_PATTERN, Record, digest
from patchwarden.records.capability import Capability, Category
from patchwarden.records.diagnosis import Name, Prose
from patchwarden.records.finding import Finding

REGISTRY = ".github/patchwarden/capabilities"
DRAFT_FILE = "capability.json"
"""In the run that proposed it. Its SHA-256 is the digest that a reviewer gives."""
CHANGE_FILE = "registry.diff"

CaseEnding = Literal["applied", "refused", "rolled-back"]


class Draft(Record):
    """What is known of a proposed capability before its review."""

    digest: str
    seen_commit: str | None
    """The commit that the proposing model could read; None if a person wrote the record."""
    findings: tuple[Finding, ...]
    """What a reviewer must be told."""


class Case(Record):
    """One call, and what must come of it."""

    name: Name
    target: Name
    parameters: dict[str, JsonValue] = Field(default_factory=dict)
    files: dict[str, str] = Field(default_factory=dict)
    """Written over the trusted commit first, as a fixer's edits would be."""
    evidence: tuple[Category, ...] | None = None
    """The categories that the diagnosis cites. Left out, just the required ones."""
    expect: CaseEnding
    changes: dict[str, str] = Field(default_factory=dict)
    """For "applied", every file that it writes, with its exact content."""
    removes: tuple[str, ...] = ()
    """For "applied", every file that it removes."""


class GateCases(Record):
    """The calls that a capability must get right to be promoted."""

    case: tuple[Case, ...] = Field(min_length=1, max_length=50)


class GateReport(Record):
    """How a capability did on its cases."""

    digest: str
    """Of the capability that was tried."""
    commit: str
    cases_digest: str
    passed: int
    failed: int
    at: AwareDatetime


class Revocation(Record):
    """Who withdrew a promoted capability, and why."""

    by: str
    at: AwareDatetime
    reason: Prose


class Versioned(Record):
    """What the digest of a promotion covers."""

    version: PositiveInt
    capability: Capability


class Promotion(Record):
    """A file of the registry. Git's history holds the versions before it."""

    format: Literal[1]
    version: PositiveInt
    digest: str = Field(pattern=DIGEST_PATTERN)
    capability: Capability
    review: Decision
    gate: GateReport
    revocation: Revocation | None = None

    @model_validator(mode="after")
    def _is_what_was_promoted(self) -> Self:
        if self.digest != digest(Versioned(version=self.version, capability=self.capability)):
            raise ValueError("it was edited after its promotion")
        if {self.review.digest, self.gate.digest} != {digest(self.capability)}:
            raise ValueError("its review or its gate was of another record")
        if self.review.verdict != "approve" or self.gate.failed or not self.gate.passed:
            raise ValueError("it did not pass its review and its gate")
        return self


def entry_path(name: str) -> str:
    """Return where in the repository a capability's promotion is kept."""
    return f"{REGISTRY}/{name}.json"
