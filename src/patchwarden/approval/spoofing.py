"""Warning a person of what they might misread in a record that they are to approve."""

from collections.abc import Iterable, Iterator

from pydantic import JsonValue

from patchwarden.issues.hidden import flag
from patchwarden.records.base import Record
from patchwarden.records.finding import Finding

_HIDDEN = Finding(
    rule="hidden-text",
    severity="warning",
    message="The record holds characters or markup that a page may not show.",
    remedy="Read the record itself, where every character is spelt out.",
)


def spoofing_warnings(record: Record, names: Iterable[str]) -> list[Finding]:
    """`names` are paths and arguments, in which one letter can stand for another."""
    flagged = (found for text in _texts(record.model_dump(mode="json")) for found in flag(text))
    # Intake's own words say that the text was removed. A record stays as it is.
    findings = [
        _HIDDEN if found.rule == _HIDDEN.rule else found
        for found in flagged
        if found.severity == "warning"
    ]
    findings += [_look_alike(name) for name in names if not name.isascii()]
    return list(dict.fromkeys(findings))


def _texts(value: JsonValue) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


def _look_alike(name: str) -> Finding:
    return Finding(
        rule="look-alike-name",
        severity="warning",
        message=f"The name {name!a} is not plain ASCII, and may only look like another.",
        remedy="Check that it is the one you take it for.",
    )
