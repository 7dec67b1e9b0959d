"""What a rule has to say."""

from collections.abc import Iterable
from typing import Literal

from patchwarden.errors import PatchwardenError
from patchwarden.records.base import Record

Severity = Literal["error", "warning", "note"]


class Finding(Record):
    """One thing that a rule or a check has to say, with its remedy."""

    rule: str
    """A kebab-case name, shared by the rule's code, its test and its entry in the docs."""
    severity: Severity
    """An error refuses; a warning is for a reviewer to look at; a note is background."""
    message: str
    path: str | None = None
    line: int | None = None
    remedy: str = ""

    @classmethod
    def of(cls, error: PatchwardenError) -> "Finding":
        return cls(rule=error.rule, severity="error", message=error.message, remedy=error.remedy)


class Refusal(Record):
    """Why a patch goes no further."""

    stage: Literal["worker", "policy", "proof"]
    findings: tuple[Finding, ...]


def errors(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Return the findings that refuse."""
    return tuple(finding for finding in findings if finding.severity == "error")
