"""Reading JSON piece by piece: parsed whole, it takes twenty times its size in memory."""

import json
import re
from collections.abc import Generator, Iterator
from typing import Any

_PIECE_SIZES = (4096, 65_536, 2_000_000)
_DEEPEST = 100
_MOST_MEMBERS = 1000
_SPACE = re.compile(r"[ \t\n\r]*")
_DECODER = json.JSONDecoder()

_Entries = Generator[object, None, int]
"""Yields entries, and returns the place where they end."""


class TooDeep(Exception):
    def __str__(self) -> str:
        return f"it is nested more than {_DEEPEST} deep"


def entries(text: str) -> Iterator[object]:
    """Yield the elements of a list, or else the document. A huge one comes in parts.

    Raises `json.JSONDecodeError` and `TooDeep`.
    """
    start = _skip(text, 0)
    end = yield from (_parts if text.startswith("[", start) else _whole_or_parts)(text, start, 0)
    if (end := _skip(text, end)) < len(text):
        raise json.JSONDecodeError("Extra data", text, end)


def _whole_or_parts(text: str, start: int, depth: int) -> _Entries:
    if (piece := _piece(text, start)) is None:
        return (yield from _parts(text, start, depth))
    yield piece[0]
    return piece[1]


def _piece(text: str, start: int) -> tuple[object, int] | None:
    """Return a value and its end, or None for a list or an object that is huge or broken."""
    if not text.startswith(("[", "{"), start):
        return _DECODER.raw_decode(text, start)
    for size in _PIECE_SIZES:
        try:
            value, length = _DECODER.raw_decode(text[start : start + size])
        except json.JSONDecodeError:
            continue
        except RecursionError as error:
            raise TooDeep from error
        if length > 2 * _DEEPEST:
            _require_shallow(value)
        return value, start + length
    return None


def _parts(text: str, start: int, depth: int) -> _Entries:
    """Yield a list's elements; or the parts of an object's huge members, and then its others."""
    if depth > _DEEPEST:
        raise TooDeep
    closer = "]" if text[start] == "[" else "}"
    members: dict[str, object] = {}
    place = _skip(text, start + 1)
    is_first = True
    while not text.startswith(closer, place):
        place = place if is_first else _after(",", text, place)
        is_first = False
        if closer == "]":
            place = yield from _whole_or_parts(text, place, depth + 1)
        else:
            _after('"', text, place)
            name, place = _DECODER.raw_decode(text, place)
            place = _after(":", text, _skip(text, place))
            if piece := _piece(text, place):
                members[name], place = piece
            else:
                place = yield from _parts(text, place, depth + 1)
            if len(members) >= _MOST_MEMBERS:
                yield members
                members = {}
        place = _skip(text, place)
    if members:
        yield members
    return place + 1


def _require_shallow(value: Any) -> None:
    level = [value]
    for _ in range(_DEEPEST):
        inner = (each.values() if isinstance(each, dict) else each for each in level)
        if not (level := [v for values in inner for v in values if isinstance(v, dict | list)]):
            return
    raise TooDeep


def _skip(text: str, place: int) -> int:
    space = _SPACE.match(text, place)
    return space.end() if space else place


def _after(mark: str, text: str, place: int) -> int:
    if not text.startswith(mark, place):
        raise json.JSONDecodeError(f"Expecting {mark!r}", text, place)
    return _skip(text, place + 1)
