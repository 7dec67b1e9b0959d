"""Choosing a file's format by its content."""

import json
import re

from patchwarden.errors import InvalidInput
from patchwarden.host.text import marked_encoding
from patchwarden.intake.formats import alertmanager, junit, log, pagerduty, sentry
from patchwarden.intake.formats.item import Item, objects

_JSON_FORMATS = (sentry.read, alertmanager.read, pagerduty.read)
_ARCHIVES = (b"\x1f\x8b", b"PK\x03\x04", b"\x28\xb5\x2f\xfd", b"\xfd7zXZ")


def read_items(name: str, content: bytes) -> list[Item]:
    """Whatever text is in no known format is read as a log."""
    what = f"The evidence file {name}"
    text = _decoded(content, what)
    if junit.recognises(text):
        return junit.read(text, what)
    if (document := _as_json(text, name, what)) is None:
        return log.read(text)
    for read in _JSON_FORMATS:
        if items := [item for entry in objects(document) for item in read(entry)]:
            return items
    return log.read(json.dumps(document, indent=1, ensure_ascii=False))


def _decoded(content: bytes, what: str) -> str:
    """A log holds whatever programs printed, so a few bad bytes are no reason to refuse it."""
    text = content.decode(marked_encoding(content) or "utf-8", errors="replace")
    if content.startswith(_ARCHIVES) or text.count("\0", 0, 4096) > min(len(text), 4096) / 50:
        raise InvalidInput(
            f"{what} is an archive, binary, or UTF-16 without a byte-order mark.",
            "Unpack it, or save it as UTF-8 text.",
        )
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _as_json(text: str, name: str, what: str) -> object:
    named_json = name.lower().endswith(".json") and text.strip()
    if not named_json and not re.match(r"\s*[\[{]", text):
        return None
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        is_json_lines = "Extra data" in str(error)
        if named_json and not is_json_lines:
            raise InvalidInput(
                f"{what} is not valid JSON: {error}.", "Save it again, whole."
            ) from error
        return None
