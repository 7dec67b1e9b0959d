"""Finding the JSON in a model's closing words."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated, NoReturn, Self, TypeVar

from pydantic import Discriminator, Field, Tag, ValidationError, field_validator, model_validator

from patchwarden.records.base import Record
from patchwarden.records.diagnosis import Confidence, Location, Name, ProposedAction, Prose

_OBJECT_START = re.compile(r'\{\s*"')
_LONGEST_REPLY = 200_000
_FAULTS_TOLD = 5

R = TypeVar("R", bound=Record)


class Malformed(Exception):
    """Says what is wrong with a reply, without quoting it."""


class EvidenceClaim(Record):
    """A model's citation of an item of evidence, not yet checked."""

    evidence: Name
    shows: Prose


class FileClaim(Location):
    """A model's citation of lines in a file, not yet checked."""

    shows: Prose


def _form(cited: object) -> str:
    return "evidence" if isinstance(cited, dict) and "evidence" in cited else "file"


# Told apart first, so that the model hears only what is wrong with the form that it meant.
_Cited = Annotated[
    Annotated[EvidenceClaim, Tag("evidence")] | Annotated[FileClaim, Tag("file")],
    Discriminator(_form),
]


def _with_range(place: object) -> object:
    match place:
        case {"lines": int(line) | [int(line)], **rest}:
            return {**rest, "lines": [line, line]}
    return place


class Claim(Record):
    """A diagnosis as the model gives it."""

    cause: Prose
    locations: tuple[Location, ...] = Field(default=(), max_length=10)
    citations: tuple[_Cited, ...] = Field(default=(), max_length=20)
    confidence: Confidence
    action: ProposedAction

    # A repair costs a whole worker, so a spelling that can mean only one thing is taken.
    @field_validator("confidence", mode="before")
    @classmethod
    def _in_any_case(cls, given: object) -> object:
        return given.lower() if isinstance(given, str) else given

    @field_validator("locations", "citations", mode="before")
    @classmethod
    def _with_ranges(cls, given: object) -> object:
        return [*map(_with_range, given)] if isinstance(given, list) else given

    @model_validator(mode="after")
    def _hangs_together(self) -> Self:
        action = self.action
        if not self.citations and action.kind != "ask":
            raise ValueError('there must be a citation, unless the action is "ask"')
        if action.changes_files and not (action.paths and self.locations):
            raise ValueError(f'"{action.kind}" needs action.paths and a location')
        if not action.changes_files and (action.paths or action.calls):
            raise ValueError(f'"{action.kind}" changes no file, so it has no paths or calls')
        return self


class Critique(Record):
    """The critic's answer. With no objection, the diagnosis is upheld."""

    objections: tuple[Prose, ...] = Field(max_length=10)


def parse(text: str, shape: type[R]) -> R:
    """Return the last object that is meant as the answer. Fences and prose are passed over."""
    needed = {name for name, field in shape.model_fields.items() if field.is_required()}
    meant = [found for found in _objects(text[-_LONGEST_REPLY:]) if needed & found.keys()]
    if not meant:
        raise Malformed(f"It holds no valid JSON object with {', '.join(sorted(needed))}.")
    try:
        return shape.model_validate(meant[-1])
    except ValidationError as error:
        faults = (
            f"{'.'.join(map(str, fault['loc']))[:60] or 'the object'}: {fault['msg']}"
            for fault in error.errors()[:_FAULTS_TOLD]
        )
        raise Malformed("; ".join(faults) + ".") from error


def _objects(text: str) -> Iterator[dict[str, object]]:
    # Not strict, as models put real line breaks into strings.
    decoder, end = json.JSONDecoder(strict=False, parse_constant=_not_json), 0
    for start in _OBJECT_START.finditer(text):
        if start.start() >= end:
            with suppress(ValueError, RecursionError):
                found, end = decoder.raw_decode(text, start.start())
                yield found


def _not_json(name: str) -> NoReturn:
    raise ValueError(name)
