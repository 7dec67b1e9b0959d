"""A patch, from the tree that someone proposes to the one that is verified."""

from typing import Literal, Self, get_args

from pydantic import Field, model_validator

from patchwarden.host.repository import Entry
from patchwarden.records.base import Record
from patchwarden.records.finding import Finding, errors
from patchwarden.records.suite import Environment, SuiteRun

Role = Literal["source", "test", "docs"]
Kind = Literal["fix", "feature", "refactor", "docs", "dependencies"]
"""What a patch was proved to be."""
TestedGrade = Literal["self-tested", "cross-checked", "probed"]
"""The grades of a patch with a test that fails without it."""
Grade = Literal["docs-only", "suite-checked", TestedGrade]
"""From the lowest to the highest."""


class Base(Record):
    """The trusted commit."""

    commit: str
    tree: str
    branch: str
    hidden: tuple[str, ...] = ()
    """Our configuration, packs and probe files: in no workspace or container, and in no patch."""


class Version(Record):
    """One side of a change."""

    mode: str
    blob: str

    @property
    def entry(self) -> Entry:
        return Entry(self.mode, self.blob)


class Change(Record):
    """One path that differs. A rename is a removal and an addition."""

    path: str
    role: Role
    """The role "test" covers test files and whatever lies in a folder of tests."""
    old: Version | None
    new: Version | None


class Candidate(Record):
    """A patch that Git derived. `tree` is its identity, down to the commit on GitHub."""

    base: Base
    tree: str
    changes: tuple[Change, ...]
    diff: bytes = Field(default=b"", exclude=True, repr=False)
    """Not serialised: it may hold a secret, and need not be UTF-8."""


class ChangedTest(Record):
    """An existing test whose meaning a patch changes."""

    path: str
    name: str
    """Such as "TestSplit::test_exact"; empty when the change bears on the whole file."""


class AllowedPatch(Record):
    """Made by policy alone."""

    candidate: Candidate
    findings: tuple[Finding, ...] = ()
    changed_tests: tuple[ChangedTest, ...] = ()
    """Only in runs of format 1, whose findings name these tests too."""

    @model_validator(mode="after")
    def _has_no_error(self) -> Self:
        if errors(self.findings):
            raise ValueError("a patch with an error cannot be allowed")
        return self


class Counts(Record):
    """How a suite's tests came out. A file that does not load counts as one."""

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
    """What came of leaving out one hunk of the source."""

    path: str
    line: int
    needed: bool | None
    """Whether a new test fails without it; None if it was not tried."""


class CheckRun(Record):
    """How one of the project's own checks came out."""

    name: str
    outcome: Literal["passed", "nothing-new", "complained", "not-run"]
    """With "nothing-new" it complains only of what the base has too."""
    reason: str = ""
    """Why it was not run."""


class Proof(Record):
    """What the runs showed about a patch."""

    kind: Kind = "fix"
    environment: Environment
    red: tuple[RedTest, ...]
    """A fix or a feature has at least one, and no other kind has any."""
    green_runs: int
    """How many times the red tests passed on the candidate."""
    before: Counts
    """The base's suite on the base."""
    after: Counts
    """The base's suite on the candidate's source, without the new tests."""
    unrun: int = 0
    """How many tests, or files of them, fail or skip themselves with the patch and without it."""
    partial: bool = False
    """Whether the configuration or the budget narrows the suite."""
    left_out: tuple[str, ...] = ()
    """The projects, and the members of a workspace, whose tests did not run."""
    new_tests: int
    canaries: bool
    """False where the runner leaves no way to plant them."""
    hunks: tuple[HunkAccount, ...] = ()
    probes: tuple[str, ...] = ()
    """The names of the probes that pass."""
    service_checks: tuple[str, ...] = ()
    examiner_tests: int = 0
    """How many of the examiner's tests fail on the base and pass on the candidate."""
    overturned: tuple[str, ...] = ()
    """The ids of the base's tests that expect something else with the patch."""
    checks: tuple[CheckRun, ...] = ()
    """The project's linters, formatters and type checkers that read one of the patch's files."""

    @model_validator(mode="after")
    def _shows_its_kind(self) -> Self:
        if bool(self.red) != (self.kind in ("fix", "feature")):
            raise ValueError("a fix or a feature, and nothing else, has a test that failed before")
        return self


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
        if bool(self.proof.red) != (self.grade in get_args(TestedGrade)):
            raise ValueError("the grade does not fit what the proof shows")
        return self
