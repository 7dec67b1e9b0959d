"""What a model found to be wrong, once code has checked what it cites."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, JsonValue, StringConstraints, model_validator

from patchwarden.records.base import Record

Prose = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]
Name = Annotated[str, StringConstraints(min_length=1, max_length=300)]
# A worker sees the repository at "/".
TreePath = Annotated[Name, AfterValidator(lambda path: path.removeprefix("./").lstrip("/"))]
Confidence = Literal["low", "medium", "high"]
ActionKind = Literal["change-code", "change-config", "change-dependency", "operate", "ask", "none"]


class Location(Record):
    """A range of lines in a file of the repository."""

    path: TreePath
    lines: tuple[int, int]
    """The first and the last, from 1."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if not 1 <= self.lines[0] <= self.lines[1]:
            raise ValueError("lines must be [first, last], counted from 1")
        return self


class Citation(Record):
    """An item of evidence, or lines of a file. Only `shows` is the model's word."""

    evidence: str | None = None
    """The item's id; None for a file."""
    location: Location | None = None
    """None for evidence."""
    category: str
    """The item's category, or "file"."""
    source: str
    """The name of the file that it came from."""
    digest: str
    """The SHA-256 of the item's text, or of the whole file."""
    shows: str


class CapabilityCall(Record):
    """A wish to run a reviewed command. It is plain data, and has no authority."""

    id: Name
    version: int
    digest: Name
    parameters: dict[str, JsonValue] = Field(default_factory=dict)
    target: Name


class ProposedAction(Record):
    """What the model would have done about the cause."""

    kind: ActionKind
    """Of these, "operate" is for a person, outside the repository; "ask" wants more facts."""
    summary: Prose
    paths: tuple[TreePath, ...] = Field(default=(), max_length=50)
    """The files that would change or be added."""
    calls: tuple[CapabilityCall, ...] = Field(default=(), max_length=10)

    @property
    def changes_files(self) -> bool:
        return self.kind.startswith("change-")


class Diagnosis(Record):
    """A run's `diagnosis.json`."""

    format: Literal[1] = 1
    cause: str
    locations: tuple[Location, ...] = ()
    citations: tuple[Citation, ...] = ()
    confidence: Confidence
    """The model's own estimate."""
    action: ProposedAction
    reflection: Literal["upheld", "revised", "disputed"] | None = None
    """What came of a critique; None if there was none."""
