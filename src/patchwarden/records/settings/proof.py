"""The [proof] table, and probes."""

from pathlib import PurePosixPath
from typing import Self

from pydantic import Field, PositiveInt, model_validator

from patchwarden.records.base import Record
from patchwarden.records.proof import Grade
from patchwarden.records.suite import Command


class ProofSettings(Record):
    examiner: bool = True
    """Have a second worker write tests that the fixer never sees."""
    minimum_grade: Grade = "self-tested"
    """The lowest grade that is verified. `probed` also satisfies `cross-checked`."""
    repeats: int = Field(default=3, ge=2)
    """How often the new tests must pass on the candidate."""
    reruns: int = Field(default=5, ge=2)
    """How often a test that differs is run again, on each tree, before the patch is blamed."""
    max_hunks: PositiveInt = 20
    """How many source hunks are reverted one by one. The reviewer is told of any others."""


class Probe(Record):
    name: str = Field(min_length=1)
    """Shown to the model and on the pull request, so keep the answer out of it."""
    command: tuple[str, ...] = Field(min_length=1)
    """The program and its arguments, run in the repository's root with no shell."""
    files: dict[str, str] = Field(default_factory=dict)
    """Files, by name, that appear under `/probe`."""
    stdin: str = ""
    """The program's input."""
    stdout: str | None = None
    """The exact output expected. Left out, any output passes."""
    exit_code: int = 0
    """The exit code expected."""

    @model_validator(mode="after")
    def _files_stay_inside(self) -> Self:
        for name in self.files:
            path = PurePosixPath(name)
            if not path.parts or path.is_absolute() or ".." in path.parts:
                raise ValueError(f"the file name {name!r} must be relative, with no '..'")
        return self

    @property
    def inputs(self) -> Command:
        return Command(argv=self.command, files=self.files, stdin=self.stdin)
