"""What each format makes of a file, and what the formats share."""

import json
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from enum import IntEnum
from typing import Any, NamedTuple

_TIME = re.compile(
    r"(?P<iso>\d{4}[-/]\d\d[-/]\d\d[T\s]\d\d:\d\d:\d\d(?:[.,]\d{1,9})?(?:Z| ?[+-]\d\d:?\d\d)?)"
    r"|\d\d/[A-Z][a-z]{2}/\d{4}:\d\d:\d\d:\d\d [+-]\d{4}"
)


class Weight(IntEnum):
    """What is kept first, when not everything fits."""

    BACKGROUND = 0
    CONTEXT = 1
    ERROR = 2
    FAILURE = 3
    ALARM = 4
    """It says when the incident happened."""


class RawEvidence(NamedTuple):
    """Not yet cleaned, bounded or redacted."""

    category: str
    text: str
    weight: Weight
    time: datetime | None = None


def time_in(value: object) -> datetime | None:
    """Read a Unix time, or the first time in a text. One with no zone is taken as UTC."""
    try:
        if isinstance(value, int | float):
            return datetime.fromtimestamp(value, UTC)
        if not isinstance(value, str) or not (found := _TIME.search(value)):
            return None
        if found["iso"]:
            time = datetime.fromisoformat(re.sub(r" (?=[+-])", "", found[0].replace("/", "-")))
        else:
            time = datetime.strptime(found[0], "%d/%b/%Y:%H:%M:%S %z")
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError, OSError):
        return None


def dig(value: Any, *keys: str) -> Any:
    """Follow keys into JSON of any shape, and return None where they lead nowhere."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def objects(value: object) -> list[dict[str, Any]]:
    """Return the objects in a JSON list, or a lone object as a list."""
    entries = value if isinstance(value, list) else [value]
    return [entry for entry in entries if isinstance(entry, dict)]


def described(fields: Mapping[str, object]) -> str:
    """Return a line for each field that has a value."""
    return "\n".join(
        f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for name, value in fields.items()
        if value not in (None, "", {}, [])
    )
