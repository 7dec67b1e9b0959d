"""The examiner's tests, and what they showed of an issue on the base."""

import unicodedata
from typing import ClassVar, Literal

from pydantic import Field

from patchwarden.records.base import DIGEST_PATTERN, Record, digest_of
from patchwarden.records.incident import Incident
from patchwarden.records.patch import RedTest


def exam_key(incident: Incident) -> str:
    """Name an issue's text. Comments are left out, or each "any news?" would change the tests."""
    lines = unicodedata.normalize("NFC", f"{incident.title}\n{incident.body}").splitlines()
    return digest_of("\n".join(filter(None, map(str.rstrip, lines))).encode(errors="replace"))


class Marks(Record):
    """The tests that the examiner names in its closing lines, in its own words."""

    reported: tuple[str, ...] = ()
    """Its own, of the very case that the issue reports."""
    beyond: tuple[str, ...] = ()
    """Its own, of what the issue does not settle. They bind no patch."""
    overturns: tuple[str, ...] = ()
    """Existing ones, which a right patch makes fail."""


class WrittenExam(Record):
    """Tests that are kept for an issue. They meet policy again whenever they are used."""

    key: str = Field(pattern=DIGEST_PATTERN)
    diff: str
    marks: Marks = Marks()


class Reproduction(Record):
    """Whether an issue shows on a commit."""

    FILE: ClassVar[str] = "reproduction.diff"

    answer: Literal["reproduced", "not-reproduced", "unclear"]
    commit: str
    shown: tuple[RedTest, ...] = ()
    """The tests that fail as the issue says. They failed twice."""
    matched: str = ""
    """The exception or the value, quoted by the issue, that one of those failures shows."""
    other_failures: tuple[RedTest, ...] = ()
    passed: tuple[str, ...] = ()
    diff: str = ""
    """The tests, if they ran."""
    questions: tuple[str, ...] = ()
    """For the reporter, in the examiner's words."""
