"""Attaching logs, reports and alerts to an incident.

What matters is chosen by time, by weight, and fairly between files.
"""

import hashlib
import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from patchwarden.config.settings import Settings
from patchwarden.errors import Halted, InvalidInput
from patchwarden.host.secrets import Secrets
from patchwarden.host.text import read_bytes
from patchwarden.issues.formats.detect import read_items
from patchwarden.issues.formats.item import RawEvidence, Weight
from patchwarden.issues.hidden import Visible, visible_plain
from patchwarden.issues.issue import without_middle
from patchwarden.issues.prompt_injection import find_injection, speaks_to_a_model
from patchwarden.issues.redaction import redact
from patchwarden.records.finding import Finding
from patchwarden.records.incident import Evidence, Incident

EvidenceSource = Path | tuple[str, bytes]
"""A file, or a name with content that was downloaded."""

_ITEM_LENGTH = 6000
_MOST_ITEMS = 100
_MOST_CLEANED = 30_000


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


class _File(NamedTuple):
    name: str
    items: list[RawEvidence]
    total: int
    """How many items it has. Of a huge file, `items` holds only some."""
    garbled_line: int | None


def attach(
    incident: Incident, sources: Sequence[EvidenceSource], settings: Settings, secrets: Secrets
) -> Incident:
    """Return the incident with the parts of these files that matter, redacted and numbered."""
    files = [_read(source, settings.limits.evidence_kb, secrets) for source in sources]
    names = [file.name for file in files]
    window = timedelta(minutes=settings.evidence.window_minutes)
    room = settings.evidence.total_kb * 1024 - sum(len(e.text.encode()) for e in incident.evidence)
    # Four bytes may go to a character, and the first item must fit whatever the setting.
    length = min(_ITEM_LENGTH, settings.evidence.total_kb * 256)
    kept: list[Ranked] = []
    findings = list(incident.findings)
    for entry in ranked([file.items for file in files], window)[:_MOST_ITEMS]:
        shown = _cleaned(entry.item, names[entry.file], secrets)
        text = without_middle(shown.text, length)
        findings += shown.findings
        if text and len(text.encode()) <= room:
            room -= len(text.encode())
            if len(shown.text) > length or len(entry.item.text) > _MOST_CLEANED:
                findings.append(_shortened(names[entry.file], length))
            kept.append(entry._replace(item=entry.item._replace(text=text)))
    kept.sort(key=lambda entry: (entry.file, entry.place))
    evidence = [
        _record(entry, number, names[entry.file])
        for number, entry in enumerate(kept, len(incident.evidence) + 1)
    ]
    for number, file in enumerate(files):
        findings += _left_out(file, [entry for entry in kept if entry.file == number], settings)
    return incident.model_copy(
        update={
            "evidence": (*incident.evidence, *evidence),
            "findings": tuple(dict.fromkeys(findings)),
        }
    )


def _name(source: EvidenceSource, secrets: Secrets) -> str:
    name = source.name if isinstance(source, Path) else source[0]
    return " ".join(redact(visible_plain(name, "").text, secrets).split())[:200]


def _read(source: EvidenceSource, limit_kb: int, secrets: Secrets) -> _File:
    if isinstance(source, Path):
        name = str(source)
        content = read_bytes(source, "evidence file", limit_kb, "limits.evidence_kb")
    else:
        # Nobody can shorten a job's log, and its failure is at the end.
        name, content = source[0], source[1][-limit_kb * 1024 :]
    reading = read_items(name, content)
    del content  # It may be large, and the items are made as they are asked for.
    items, total = thinned(item for item in reading.items if item.text.strip())
    if not items and isinstance(source, Path):
        raise InvalidInput(f"The evidence file {name} is empty.", "Check it, or leave it out.")
    return _File(_name(source, secrets), items, total, reading.garbled_line)


def _cleaned(item: RawEvidence, name: str, secrets: Secrets) -> Visible:
    where = f"The evidence {name}"
    shown = visible_plain(without_middle(item.text, _MOST_CLEANED), where)
    text = redact(shown.text, secrets).strip("\n")
    # A failing test shows its source, and a log is full of commands that are meant for a shell.
    if item.category in ("log", "alert"):
        for line in filter(speaks_to_a_model, text.split("\n")):
            if order := find_injection(line.strip()):
                # The message is published, so it holds only enough to search for.
                raise Halted(
                    f'{where} gives an order to {order.what}, at "{order.sentence[:24]}".',
                    "If those words are only being reported, put them in quotation marks.",
                )
    return Visible(text, shown.findings)


def _record(entry: Ranked, number: int, name: str) -> Evidence:
    return Evidence(
        id=f"E{number}",
        category=entry.item.category,
        source=name,
        digest=hashlib.sha256(entry.item.text.encode()).hexdigest(),
        text=entry.item.text,
        time=entry.item.time,
        in_scope=entry.in_scope,
    )


def _shortened(name: str, length: int) -> Finding:
    return Finding(
        rule="evidence-cut",
        severity="note",
        message=f"A passage of {name} was cut to {length:,} characters.",
        remedy="Give only the part that matters.",
    )


def _left_out(file: _File, kept: Sequence[Ranked], settings: Settings) -> Iterator[Finding]:
    name = file.name
    if file.garbled_line:
        yield Finding(
            rule="evidence-encoding",
            severity="warning",
            message=f"{name} holds text that is not UTF-8, first on line {file.garbled_line}. "
            "The model saw \ufffd in place of those characters.",
            remedy="Save it as UTF-8.",
        )
    if len(kept) < file.total:
        yield Finding(
            rule="evidence-cut",
            severity="note",
            message=f"Of the {file.total:,} items in {name}, {len(kept)} were kept.",
            remedy="Give only the part that matters, or raise evidence.total_kb.",
        )
    if kept and not any(entry.in_scope for entry in kept):
        minutes = settings.evidence.window_minutes
        yield Finding(
            rule="evidence-out-of-window",
            severity="warning",
            message=f"Nothing in {name} lies within {minutes} minutes of the alert.",
            remedy="A time with no zone is read as UTC. Raise evidence.window_minutes if need be.",
        )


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
