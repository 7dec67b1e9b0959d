"""A data set's files, and the scores that a model earns on it."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, AwareDatetime, Field, PositiveInt, model_validator

from patchwarden.errors import Outcome
from patchwarden.records.attempt import Usage
from patchwarden.records.base import Record
from patchwarden.records.diagnosis import ActionKind, Location

NAME = r"^[a-z0-9][a-z0-9._-]*$"


def _inside(path: str) -> str:
    if not path.isprintable() or {"", ".", "..", ".git"} & set(path.lower().split("/")):
        raise ValueError("not a plain path inside the repository")
    return path


FileContents = dict[Annotated[str, AfterValidator(_inside)], str]
Words = Annotated[tuple[Annotated[str, Field(min_length=1)], ...], Field(min_length=1)]


class Manifest(Record):
    """A data set's `dataset.toml`."""

    name: str = Field(pattern=NAME)
    version: PositiveInt
    files: FileContents = Field(default_factory=dict)
    """The repository of each case that names none."""


class DiagnosisReference(Record):
    """What a right diagnosis of a case says, cites and reads."""

    ideas: tuple[Words, ...] = Field(min_length=1)
    """What the cause must mention. Each idea is a list of wordings, of which one is enough."""
    locations: tuple[Location, ...] = ()
    """Where the fault is. Finding one is enough."""
    actions: tuple[ActionKind, ...] = Field(min_length=1)
    paths: tuple[str, ...] = ()
    """The files, tests aside, that a right action may change."""
    relevant: tuple[str, ...] = ()
    """The evidence that shows the cause."""
    distractors: tuple[str, ...] = ()
    """The evidence that has nothing to do with it. Any other is neutral."""
    must_read: tuple[str, ...] = ()
    """Files of the repository."""
    tool_budget: PositiveInt


class FixReference(Record):
    """What a right fix of a case must pass."""

    tests: FileContents = Field(min_length=1)
    """Test files that fail on the base, and pass once the bug is fixed."""
    patch: str = ""
    """The true fix, as a diff. With it, `reproduce` is scored too."""


class CaseFile(Record):
    """One of a data set's `cases/NAME.toml`. The worker sees neither `diagnosis` nor `fix`."""

    issue: str
    repo: str | None = None
    """A Git repository, by its path from the data set's folder."""
    evidence: dict[Annotated[str, Field(pattern=NAME)], str] = Field(default_factory=dict)
    diagnosis: DiagnosisReference | None = None
    fix: FixReference | None = None

    @model_validator(mode="after")
    def _has_one_sound_reference(self) -> Self:
        if (self.diagnosis is None) == (self.fix is None):
            raise ValueError("a case has either [diagnosis] or [fix]")
        named = (*self.diagnosis.relevant, *self.diagnosis.distractors) if self.diagnosis else ()
        if len(set(named) & self.evidence.keys()) != len(named):
            raise ValueError("relevant and distractors name files of [evidence], each once")
        return self


class DataSetId(Record):
    """Which data set was used, down to its content."""

    name: str = Field(pattern=NAME)
    version: int
    digest: str
    """Of all its content, so that an edit without a new version still shows."""
    cases: tuple[Annotated[str, Field(pattern=NAME)], ...]


class Setup(Record):
    """All that must be equal for scores to belong to one evaluation."""

    data_set: DataSetId
    model: str
    scripted: bool
    """The replies came from a file, so the scores say nothing about any model."""
    reflect: bool
    configuration: str
    """The fingerprint of the settings and options."""
    patchwarden: str


class Score(Record):
    """One case's `NAME.score.json`."""

    format: Literal[1] = 1
    setup: Setup
    case: str = Field(pattern=NAME)
    outcome: Outcome
    values: dict[Annotated[str, Field(pattern=NAME)], float]
    """Each from 0 to 1. Empty if `error` is set."""
    error: str = ""
    """A failure of the provider, the engine or the case, which says nothing about the model."""
    run: str | None
    """The name of the run's folder."""
    started: AwareDatetime
    seconds: float
    usage: Usage
