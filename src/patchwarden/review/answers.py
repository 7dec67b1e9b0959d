"""Reading a model's answer: tolerant of its form, but never taking nonsense for "no findings"."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from patchwarden.records.review import LEVELS, REVIEW_TYPES, Level, RawFinding, TaskRequest

_MOST_CLAIMS = 50
_LONGEST_TEXT = 2000
_THOUGHTS = re.compile(r"\A\s*<(think|thinking)>.*?</\1>", re.S)
_FENCED = re.compile(r"^\s*```\w*\s*\n(.*?)^\s*```", re.S | re.M)
_NOTHING = re.compile(r"no (findings|issues|problems)( (were )?found)?\.?", re.I)
_DECODER = json.JSONDecoder(strict=False)
_LEVELS: dict[str, Level] = {
    **{level: level for level in LEVELS},
    "blocker": "critical",
    **dict.fromkeys(("error", "major"), "high"),
    **dict.fromkeys(("minor", "nit", "info", "note", "suggestion"), "low"),
}


class Malformed(ValueError):
    """The answer says neither what was found nor that nothing was."""


def read_claims(text: str) -> tuple[RawFinding, ...]:
    if _NOTHING.fullmatch(text.strip()):
        return ()
    claims = [_claim(entry) for entry in _entries(text, "findings", "issues", "comments")]
    if claims and not any(claim.line for claim in claims):
        raise Malformed
    return tuple(sorted(claims, key=lambda claim: LEVELS.index(claim.severity))[:_MOST_CLAIMS])


def read_wishes(text: str) -> tuple[TaskRequest, ...]:
    return tuple(
        TaskRequest(path=_path(entry), review_type=kind, priority=_level(entry))
        for entry in _entries(text, "tasks")
        for kind in REVIEW_TYPES
        if kind == _text(entry, "review_type", "type").lower()
    )


def _entries(text: str, *names: str) -> list[Mapping[str, Any]]:
    """Return the list that the answer holds, under one of these names or on its own."""
    text = _THOUGHTS.sub("", text).strip()
    openings = re.finditer(rf'"(?:{"|".join(names)})"\s*:\s*(?=\[)', text, re.I)
    lists = [_value_at(text, opening.end()) for opening in openings] or list(_bare_lists(text))
    entries = [entry for found in lists for entry in found or ()]
    # Beside a list that is broken off, or an excuse, an empty one proves nothing.
    if not entries and (not lists or None in lists or re.search(r'"error"\s*:\s*"[^"]', text)):
        raise Malformed
    plain = [{k.lower(): v for k, v in e.items()} if isinstance(e, dict) else {} for e in entries]
    return [*plain, *({} for found in lists if found is None)]


def _bare_lists(text: str) -> Iterator[Any]:
    """Yield what stands alone: the `[]` in a sentence is no answer."""
    for block in _FENCED.findall(text) or [text]:
        block = block.strip()
        if block[:1] + block[-1:] in ("[]", "{}"):
            yield _value_at(f"[{block}]" if block[0] == "{" else block, 0, whole=True)


def _value_at(text: str, start: int, whole: bool = False) -> Any:
    for source in (text[start:], re.sub(r",(?=\s*[]}])", "", text[start:])):
        with suppress(ValueError, RecursionError):
            value, end = _DECODER.raw_decode(source)
            return None if whole and end < len(source) else value
    return None


def _claim(entry: Mapping[str, Any]) -> RawFinding:
    line = re.match(r"L?(\d{1,9})\b", _text(entry, "line", "line_number", "start_line"))
    quote = _text(entry, "quote", "quoted_text", "snippet", "code", "evidence")
    parts = (
        _text(entry, "title", "summary"),
        _text(entry, "message", "description", "body", "comment", "explanation", "detail"),
        _text(entry, "suggestion", "recommendation", "fix"),
    )
    message = "\n\n".join(dict.fromkeys(filter(None, parts)))[:_LONGEST_TEXT]
    if not (line and quote and message):
        return RawFinding()
    return RawFinding(
        path=_path(entry), line=int(line[1]), quote=quote, severity=_level(entry), message=message
    )


def _path(entry: Mapping[str, Any]) -> str:
    return _text(entry, "path", "file_path", "file", "filename")


def _level(entry: Mapping[str, Any]) -> Level:
    return _LEVELS.get(_text(entry, "severity", "priority").lower(), "medium")


def _text(entry: Mapping[str, Any], *names: str) -> str:
    values = (str(value).strip() for name in names if type(value := entry.get(name)) in (str, int))
    # JSON can hold half of a surrogate pair, which no record can.
    return next(filter(None, values), "").encode(errors="replace").decode()
