"""A review of a pull request: its plan, what the model claims, and what is sent."""

from typing import Annotated, Literal, get_args

from pydantic import Field, PositiveInt, StringConstraints

from patchwarden.records.base import Record
from patchwarden.records.delivery import BODY_LIMIT

ReviewType = Literal["security", "performance", "correctness", "style", "test_coverage"]
Level = Literal["critical", "high", "medium", "low"]
"""A task's priority, or a finding's severity."""
Side = Literal["RIGHT", "LEFT"]
"""GitHub's names for the head, and for the lines that a diff removes."""

REVIEW_TYPES: tuple[ReviewType, ...] = get_args(ReviewType)
LEVELS: tuple[Level, ...] = get_args(Level)

LONGEST_SUGGESTION = 4000
KEY_LENGTH = 16
KEY_PATTERN = f"[A-Za-z0-9+/]{{{KEY_LENGTH}}}"
Key = Annotated[str, StringConstraints(pattern=f"^{KEY_PATTERN}$")]
CommitId = Annotated[str, StringConstraints(pattern="^[0-9a-f]{40}([0-9a-f]{24})?$")]


class PlannedTask(Record):
    """One file, to be read for one type of problem."""

    id: str
    file_path: str
    review_type: ReviewType
    priority: Level
    status: Literal["pending", "done", "failed"] = "pending"
    depends_on: tuple[str, ...] = ()
    """Tasks that must have ended before this one starts."""
    estimated_tokens: int
    """A rough figure for the input, before the model opens any file."""
    reason: str
    """Why the plan has this task."""
    note: str = ""
    """Why it is not done, or that an earlier run did it."""


class SkippedFile(Record):
    """A changed file that no task reads."""

    file_path: str
    reason: str


class Plan(Record):
    """A run's `plan.json`. Each changed file has a task, or is listed as skipped."""

    format: Literal[1] = 1
    base: CommitId
    merge_base: CommitId
    head: CommitId
    tasks: tuple[PlannedTask, ...]
    """The most urgent first."""
    skipped: tuple[SkippedFile, ...]

    @property
    def unfinished(self) -> tuple[PlannedTask, ...]:
        return tuple(task for task in self.tasks if task.status != "done")


class RawFinding(Record):
    """A finding as the model gave it. One that could not be read has no line."""

    path: str = ""
    line: int = 0
    quote: str = ""
    severity: Level = "medium"
    message: str = ""
    review_type: ReviewType | None = None
    """What it is about, which need not be what its task looked for."""
    replacement: str = ""
    """What should stand in place of the quoted lines."""


class TaskRequest(Record):
    """A task that the model would like the plan to have."""

    path: str
    review_type: ReviewType
    priority: Level


class TaskResult(Record):
    """An answer that has been paid for."""

    key: Key
    """Of all that the answer depends on: the blobs, the type, the model and the prompt."""
    claims: tuple[RawFinding, ...] = ()
    wishes: tuple[TaskRequest, ...] = ()


class Point(Record):
    """One thing that is said about a place."""

    severity: Level
    review_type: ReviewType
    message: str


class Suggestion(Record):
    """New text for whole lines of the head. It has been checked, and never run."""

    start_line: PositiveInt
    line: PositiveInt
    text: str = Field(max_length=LONGEST_SUGGESTION)
    one_click: bool
    """Whether GitHub can apply it. If not, it is only shown."""

    @property
    def lines(self) -> str:
        is_one = self.start_line == self.line
        return f"line {self.line}" if is_one else f"lines {self.start_line} to {self.line}"


class ReviewFinding(Record):
    """All that was said about one place, which is known to exist."""

    path: str
    line: PositiveInt
    side: Side
    in_diff: bool
    points: tuple[Point, ...] = Field(min_length=1)
    """The most severe first."""
    marks: tuple[Key, ...] = Field(min_length=1)
    """Its lines, named by their text, so that it is known again when they have moved."""
    sources: tuple[Key, ...]
    """The tasks that found it."""
    suggestion: Suggestion | None = None

    @property
    def severity(self) -> Level:
        return self.points[0].severity


class Review(Record):
    """All that is known when a review ends: what is sent is written from this and the report."""

    plan: Plan
    findings: tuple[ReviewFinding, ...]
    """The most severe first."""
    discarded: int
    """Claims whose file, line or quotation is not there."""
    withheld: tuple[str, ...] = ()
    """For each replacement that became no suggestion, why."""
    done: tuple[Key, ...]
    """The finished tasks, the most urgent first."""
    max_findings: PositiveInt


class InlineComment(Record):
    """A comment on a line of the diff, or on several that end with it."""

    path: str
    start_line: PositiveInt | None = Field(default=None, exclude_if=lambda value: value is None)
    start_side: Side | None = Field(default=None, exclude_if=lambda value: value is None)
    line: PositiveInt
    side: Side
    body: str = Field(max_length=BODY_LIMIT)


class ReviewPayload(Record):
    """`outbox/review.json`, in the fields of GitHub's own request."""

    commit_id: CommitId
    event: Literal["COMMENT"] = "COMMENT"
    body: str = Field(max_length=BODY_LIMIT)
    comments: tuple[InlineComment, ...]
