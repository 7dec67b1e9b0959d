"""Attaching logs, reports, alerts and pictures to an incident."""

import hashlib
from collections.abc import Iterator, Sequence
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from patchwarden.config.settings import Settings
from patchwarden.errors import Halted, InvalidInput
from patchwarden.host.secrets import Secrets
from patchwarden.host.text import read_bytes
from patchwarden.issues.formats.detect import read_items
from patchwarden.issues.formats.item import RawEvidence
from patchwarden.issues.formats.picture import Picture, read_picture
from patchwarden.issues.hidden import Visible, visible_plain
from patchwarden.issues.issue import without_middle
from patchwarden.issues.pictures import with_pictures
from patchwarden.issues.prompt_injection import find_injection, speaks_to_a_model
from patchwarden.issues.ranking import Ranked, ranked, thinned
from patchwarden.issues.redaction import redact
from patchwarden.records.finding import Finding
from patchwarden.records.incident import Evidence, Incident

EvidenceSource = Path | tuple[str, bytes]
"""A file, or a name with content that was downloaded."""

_ITEM_LENGTH = 6000
_MOST_ITEMS = 100
_MOST_CLEANED = 30_000


class _File(NamedTuple):
    name: str
    items: list[RawEvidence]
    total: int
    """How many items it has. Of a huge file, `items` holds only some."""
    garbled_line: int | None
    picture: Picture | None = None


class _Order(Halted):
    def __init__(self, file: str, message: str) -> None:
        remedy = "If those words are only being reported, put them in quotation marks."
        super().__init__(message, remedy)
        self.file = file


def attach(
    incident: Incident,
    sources: Sequence[EvidenceSource],
    settings: Settings,
    secrets: Secrets,
    *,
    optional: bool = False,
) -> Incident:
    """Return the incident with the parts of these files that matter, redacted and numbered.

    Anyone may have attached `optional` files, so a bad one is left out, and ends no run.
    """
    files, notes = [], []
    for source in sources:
        try:
            file = _read(source, settings.limits.evidence_kb, secrets)
        except InvalidInput as error:
            if not optional:
                raise
            name = source.name if isinstance(source, Path) else source[0]
            why = error.message.replace(f"The evidence file {name}", "it")
            notes.append(unread(name, why, secrets))
        else:
            files.append(file)
    while True:
        try:
            noted = incident.model_copy(update={"findings": (*incident.findings, *notes)})
            incident = _with_texts(noted, files, settings, secrets)
            return with_pictures(
                incident, ((f.name, f.picture) for f in files if f.picture), settings
            )
        except _Order as order:
            if not optional:
                raise
            files = [file for file in files if file.name != order.file]
            note = unread(order.file, "it gives an order to a model.", secrets)
            notes.append(note.model_copy(update={"severity": "warning"}))


def unread(name: str, why: str, secrets: Secrets) -> Finding:
    """Say that an attachment does not reach the model."""
    return Finding(
        rule="attachment-unread",
        severity="note",
        message=f"An attachment was not read ({_name((name, b''), secrets)}): {why}",
        remedy="Paste the text that matters into the issue, in a code block.",
    )


def _with_texts(
    incident: Incident, files: Sequence[_File], settings: Settings, secrets: Secrets
) -> Incident:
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
    if picture := read_picture(name, content):
        return _File(_name(source, secrets), [], 0, None, picture)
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
                at = order.sentence[:24]
                raise _Order(name, f'{where} gives an order to {order.what}, at "{at}".')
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
