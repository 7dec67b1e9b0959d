"""What was shown about a patch."""

from typing import Literal, Self

from pydantic import Field, model_validator

from patchwarden.records.base import Record
from patchwarden.records.finding import Finding, errors
from patchwarden.records.patch import AllowedPatch
from patchwarden.records.suite import Environment, SuiteRun

Grade = Literal["self-tested", "cross-checked", "probed"]


class Counts(Record):
    passed: int
    failed: int
    skipped: int

    @classmethod
    def of(cls, run: SuiteRun) -> "Counts":
        return cls(
            passed=len(run.ids("passed")),
            failed=len(run.ids("failed")) + len(run.load_failures),
            skipped=len(run.ids("skipped")) + len(run.skipped_files),
        )


class RedTest(Record):
    """A test that fails without the fix and passes with it."""

    id: str
    file: str
    message: str
    """How it failed."""


class HunkAccount(Record):
    path: str
    line: int
    needed: bool | None
    """Whether a new test fails without it; None if it was not tried."""


class Proof(Record):
    environment: Environment
    red: tuple[RedTest, ...] = Field(min_length=1)
    green_runs: int
    """How many times the red tests passed on the candidate."""
    before: Counts
    """The base's suite on the base."""
    after: Counts
    """The base's suite on the candidate's source, without the new tests."""
    unrun: int = 0
    """How many tests, or files of them, fail or skip themselves with the patch and without it."""
    partial: bool = False
    """Whether the configuration narrows the suite."""
    new_tests: int
    canaries: bool
    """False where the runner leaves no way to plant them."""
    hunks: tuple[HunkAccount, ...] = ()
    probes: tuple[str, ...] = ()
    """The names of the probes that pass."""
    service_checks: tuple[str, ...] = ()
    examiner_tests: int = 0
    """How many of the examiner's tests fail on the base and pass on the candidate."""


class VerifiedPatch(Record):
    """Made by the proof alone, and the only thing that a pull request can be built from."""

    allowed: AllowedPatch
    proof: Proof
    grade: Grade
    findings: tuple[Finding, ...]
    """All that a reviewer is told: policy's and the proof's."""

    @model_validator(mode="after")
    def _has_no_error(self) -> Self:
        if errors(self.findings):
            raise ValueError("a patch with an error cannot be verified")
        return self
