"""A reviewed command, and the limits that it is held to."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from patchwarden.host.path_rules import matches
from patchwarden.records.base import Record
from patchwarden.records.diagnosis import (
    CapabilityCall,
    Citation,
    Confidence,
    Name,
    Prose,
    TreePath,
)

PLACEHOLDER = re.compile(r"\{([a-z][a-z0-9_]*)\}")
TARGET = "target"

_SHELL = re.compile(r"(ba|da|a|k|z|c|tc|fi)?sh|pwsh|powershell|cmd|busybox|eval")
_WRAPPER = re.compile(r"env|exec|nice|nohup|setsid|sudo|time|timeout|xargs")
_INTERPRETER = re.compile(r"(python|pypy|node|perl|ruby|php)[\d.]*")


def _without_a_shell(command: tuple[str, ...]) -> tuple[str, ...]:
    """Keep parameters from being read as code. The container, not this, confines the program."""
    program = PurePosixPath(command[0]).name.lower()
    if PLACEHOLDER.search(command[0]) or command[0].startswith("-") or " " in command[0]:
        raise ValueError("the first item must be a program's name alone, with no placeholder")
    if _SHELL.fullmatch(program) or _WRAPPER.fullmatch(program):
        raise ValueError(f"{program} is a shell, or starts another program: name that program")
    if _INTERPRETER.fullmatch(program):
        script = "".join(command[2:3] if command[1:2] == ("-m",) else command[1:2])
        if not script or script.startswith("-") or PLACEHOLDER.search(script):
            raise ValueError(f"{program} must be followed by a script's path, or -m and a module")
    return command


def _compiles(pattern: str) -> str:
    matches((pattern,), "")
    return pattern


Id = Annotated[str, StringConstraints(pattern="^[a-z][a-z0-9]*(-[a-z0-9]+)*$", max_length=60)]
Argv = Annotated[
    tuple[Name, ...], Field(min_length=1, max_length=40), AfterValidator(_without_a_shell)
]
Patterns = Annotated[tuple[Annotated[Name, AfterValidator(_compiles)], ...], Field(max_length=20)]
Category = Literal["file", "log", "stack-trace", "test-failure", "test-summary", "alert"]


class IntegerParameter(Record):
    """A whole number between two bounds, both included."""

    type: Literal["integer"]
    minimum: int = Field(ge=0)
    maximum: int

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.minimum > self.maximum:
            raise ValueError("minimum is above maximum")
        return self

    def allows(self, value: object) -> bool:
        return type(value) is int and self.minimum <= value <= self.maximum


class ChoiceParameter(Record):
    """One of a fixed list of texts."""

    type: Literal["choice"]
    values: tuple[Name, ...] = Field(min_length=1, max_length=50)

    def allows(self, value: object) -> bool:
        return value in self.values


class WordParameter(Record):
    """ASCII letters, digits and `_`, and after the first of them also `-`."""

    type: Literal["word"]
    max_length: int = Field(ge=1, le=200)

    def allows(self, value: object) -> bool:
        pattern = rf"\w[\w-]{{0,{self.max_length - 1}}}"
        return isinstance(value, str) and bool(re.fullmatch(pattern, value, re.ASCII))


Parameter = Annotated[
    IntegerParameter | ChoiceParameter | WordParameter, Field(discriminator="type")
]


class Prerequisite(Record):
    """What the tree must hold for a capability to apply."""

    path: TreePath
    """A regular file that must exist."""
    contains: str = Field(default="", max_length=300)
    """Text that it must hold."""

    @property
    def in_words(self) -> str:
        holding = f" that holds {self.contains!a}" if self.contains else ""
        return f"a file {self.path}{holding}"

    def holds(self, content: bytes | None) -> bool:
        return content is not None and self.contains.encode(errors="replace") in content


class BlastRadius(Record):
    """The most that one call may change."""

    paths: Patterns = Field(min_length=1)
    """Gitignore patterns for the files that may change, appear or go."""
    files: int = Field(ge=1, le=1000)
    lines: int = Field(ge=1, le=100_000)
    """Added and removed, together."""

    @property
    def extent(self) -> str:
        """Say, for instance, "60 lines in 1 file"."""
        lines, files = self.lines, self.files
        return f"{lines} line{'s' * (lines > 1)} in {files} file{'s' * (files > 1)}"


class Capability(Record):
    """A command that may run in the network-none container, and whose result is more patch."""

    format: Literal[1]
    id: Id
    title: Annotated[str, StringConstraints(min_length=1, max_length=120)]
    summary: Prose
    """When it is the right thing to run. Diagnoses are told this."""
    command: Argv
    """Run at the top of the repository, with no shell. `{target}` and `{NAME}` are filled in."""
    parameters: dict[str, Parameter] = Field(max_length=10)
    """By name. A call must give every one."""
    allowed_targets: Patterns = Field(min_length=1)
    """Gitignore patterns for the file or folder that a call may name; "." for the top."""
    prerequisites: tuple[Prerequisite, ...] = Field(min_length=1, max_length=20)
    required_evidence: tuple[Category, ...] = Field(min_length=1, max_length=6)
    """A diagnosis that calls it must cite each of these, and no other kind of evidence."""
    causal_paths: Patterns = ()
    """If given, a diagnosis that calls it must place the fault in a file that these select."""
    max_blast_radius: BlastRadius
    approval_policy: Literal["each-use", "promotion"]
    """Whether a person approves every call, or the promotion is approval enough."""
    idempotency: Literal["idempotent", "once"]
    """An idempotent one is run again, and must change nothing more. The other is run once."""
    timeout_seconds: int = Field(ge=1, le=3600)
    """For the command, and for each verification step."""
    verification_steps: tuple[Argv, ...] = Field(min_length=1, max_length=5)
    """Commands that must succeed on a fresh copy of the result."""
    rollback_steps: tuple[Literal["discard-copy"], ...] = Field(min_length=1, max_length=1)
    """The command only ever sees a copy, so this one step undoes all that it did."""
    source_evidence: tuple[Citation, ...] = Field(max_length=20)
    """What the proposer cited and code checked. Empty if a person wrote the record."""
    confidence: Confidence
    """The proposer's own estimate."""

    @model_validator(mode="after")
    def _parameters_fit(self) -> Self:
        used = set(self._placeholders()) - {TARGET}
        if odd := used ^ self.parameters.keys():
            raise ValueError(f"{min(odd)!r} must be both a parameter and a placeholder, or neither")
        return self

    def _placeholders(self) -> Iterator[str]:
        for command in (self.command, *self.verification_steps):
            for argument in command:
                yield from PLACEHOLDER.findall(argument)


class PlannedCall(Record):
    """A call that the registry allows, with what an approver needs to know of its capability."""

    call: CapabilityCall
    title: str
    command: tuple[str, ...]
    """With the target and the parameters filled in."""
    radius: BlastRadius
