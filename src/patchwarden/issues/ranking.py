"""Choosing the evidence that matters: by time, by weight, and fairly between files."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from patchwarden.issues.formats.item import RawEvidence, Weight

_OUT_OF_SCOPE_PER_FILE = 3
_FROM_EACH_END = 10_000
_SHORT_FILE = 12_000
"""Only of a file with so few characters is the background kept."""


class Ranked(NamedTuple):
    """An item, with the number of its file and its place there."""

    file: int
    place: int
    item: RawEvidence
    in_scope: bool


def thinned(items: Iterable[RawEvidence]) -> tuple[list[RawEvidence], int]:
    """Return the first and the last items of each weight, in order, and how many there were."""
    first: dict[Weight, list[tuple[int, RawEvidence]]] = defaultdict(list)
    last = {weight: deque[tuple[int, RawEvidence]](maxlen=_FROM_EACH_END) for weight in Weight}
    count = 0
    for count, item in enumerate(items, 1):
        is_early = len(first[item.weight]) < _FROM_EACH_END
        (first if is_early else last)[item.weight].append((count, item))
    kept = sorted(entry for end in (*first.values(), *last.values()) for entry in end)
    return [item for _, item in kept], count


def ranked(files: Sequence[Sequence[RawEvidence]], window: timedelta) -> list[Ranked]:
    """Return the items worth keeping, best first. Files take turns, so none crowds out another."""
    alarm = _latest([item for items in files for item in items], Weight.ALARM)
    turns = [
        (not entry.in_scope, turn, entry)
        for file, items in enumerate(files)
        for turn, entry in enumerate(_best_first(file, items, alarm, window))
    ]
    return [entry for *_, entry in sorted(turns, key=lambda turn: turn[:2])]


def _best_first(
    file: int, items: Sequence[RawEvidence], alarm: datetime | None, window: timedelta
) -> Iterator[Ranked]:
    # With no alert to date the incident, each file is dated by its own last error.
    moment = alarm or _latest(items, Weight.ERROR) or _latest(items, Weight.BACKGROUND)
    is_short = sum(len(item.text) for item in items) <= _SHORT_FILE
    entries = [
        Ranked(file, place, item, _in_scope(item, moment, window))
        for place, item in enumerate(items)
        if is_short or item.weight > Weight.BACKGROUND
    ]

    def rank(entry: Ranked) -> tuple[bool, int, int]:
        # The first failure is often the cause, and the last one the symptom.
        from_an_end = min(entry.place, len(items) - 1 - entry.place)
        return not entry.in_scope, -entry.item.weight, from_an_end

    seen, outside = set(), 0
    for entry in sorted(entries, key=rank):
        gist = _gist(entry.item)
        if gist not in seen:
            seen.add(gist)
            outside += not entry.in_scope
            if outside > _OUT_OF_SCOPE_PER_FILE:
                return
            yield entry


def _in_scope(item: RawEvidence, moment: datetime | None, window: timedelta) -> bool:
    if item.weight == Weight.ALARM and item.category == "alert":
        return True  # It is still open, however long ago it began.
    return not item.time or not moment or abs(item.time - moment) <= window


def _latest(items: Sequence[RawEvidence], weight: Weight) -> datetime | None:
    return max((item.time for item in items if item.time and item.weight >= weight), default=None)


def _gist(item: RawEvidence) -> int:
    """Repeats of one error in a log differ only in their times and counters."""
    if item.category in ("log", "stack-trace") and item.weight >= Weight.ERROR:
        return hash(frozenset(re.sub(r"\d+", "0", item.text).split("\n")))
    return hash(item.text)
