"""Choosing a file's format by its content."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from patchwarden.errors import InvalidInput
from patchwarden.host.text import json_remedy, to_text
from patchwarden.issues.formats import alertmanager, junit, log, pagerduty, sentry
from patchwarden.issues.formats.item import Item, objects
from patchwarden.issues.formats.json_entries import TooDeep, entries

_JSON_FORMATS = (sentry.read, alertmanager.read, pagerduty.read)
_ARCHIVES = (b"\x1f\x8b", b"PK\x03\x04", b"\x28\xb5\x2f\xfd", b"\xfd7zXZ")


class Reading(NamedTuple):
    items: Iterator[Item]
    garbled_line: int | None = None
    """The first line with bytes that could not be read."""


def read_items(name: str, content: bytes) -> Reading:
    """Whatever text is in no known format is read as a log."""
    what = f"The evidence file {name}"
    text = _decoded(content, what)
    bad = text.find("\ufffd")
    garbled_line = text.count("\n", 0, bad) + 1 if bad >= 0 else None
    if junit.recognises(text):
        if garbled_line and junit.declares_legacy_encoding(content):
            return Reading(iter(junit.read(content, what)))
        return Reading(iter(junit.read(text, what)), garbled_line)
    if _is_json(text, name, what):
        return Reading(_json_items(text), garbled_line)
    return Reading(log.read(line[0] for line in re.finditer(r"(?m)^.*", text)), garbled_line)


def _decoded(content: bytes, what: str) -> str:
    """A log holds whatever programs printed, so a few bad bytes are no reason to refuse it."""
    text = to_text(content, errors="replace")
    if content.startswith(_ARCHIVES) or text.count("\0", 0, 4096) > min(len(text), 4096) / 50:
        raise InvalidInput(
            f"{what} is an archive, or binary.", "Unpack it, or save it as UTF-8 text."
        )
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _is_json(text: str, name: str, what: str) -> bool:
    named_json = name.lower().endswith(".json") and not text.isspace() and text
    if not named_json and not re.match(r"\s*[\[{]", text):
        return False
    try:
        for _ in entries(text):
            pass
    except TooDeep as error:
        raise InvalidInput(
            f"{what} cannot be read: {error}.", "Give only the part that matters."
        ) from error
    except ValueError as error:
        is_json_lines = "Extra data" in str(error)
        if named_json and not is_json_lines:
            raise InvalidInput(f"{what} is not valid JSON: {error}.", json_remedy(error)) from error
        return False
    return True


def _json_items(text: str) -> Iterator[Item]:
    is_known = False
    for entry in entries(text):
        for document in objects(entry):
            items = next(filter(None, (read(document) for read in _JSON_FORMATS)), [])
            is_known = is_known or any(item.text for item in items)
            yield from items
    if not is_known:
        yield from log.read(json.dumps(entry, ensure_ascii=False) for entry in entries(text))
