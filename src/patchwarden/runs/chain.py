"""The format of a run's folder, and reading one that may have been tampered with.

records/0007-intent-<digest>.json   each names the digest of the one before, and of its files
HEAD                                the digest of the last record, once the run is sealed
"""

import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import Field, JsonValue, ValidationError

from patchwarden.errors import BrokenRecord, InvalidInput
from patchwarden.host.scope import IntentKind
from patchwarden.records.base import R, Record, digest_of

RECORDS = "records"
HEAD = "HEAD"
_LARGEST_FILE = 256 * 1024 * 1024
_REMEDY = "Trust nothing in it; fetch the original, or run again."


class Link(Record):
    """One record of a run."""

    format: Literal[1, 2] = 2
    """Format 2 allows a proof with no failing test. All else is read alike."""
    number: int
    kind: str
    time: datetime
    previous: str | None
    """The SHA-256 of the previous record's file."""
    sealed: str | None = None
    """On a record that a later command added: the SHA-256 of the seal."""
    files: dict[str, str] = Field(default_factory=dict)
    """The SHA-256 of each file that came with this record."""
    data: dict[str, JsonValue]

    def file_name(self, digest: str) -> str:
        return f"{self.number:04d}-{self.kind}-{digest[:16]}.json"


class Start(Record):
    """A run's first record."""

    command: str
    version: str
    owner: str = Field(pattern="^[0-9a-f]{32}$")


class Intent(Record):
    """What a run is about to start or send, so that cleanup can find it after a crash."""

    kind: IntentKind
    name: str


class Seal(Record):
    """The record that ends a run. Later commands may only add to it."""

    retention_days: int


@dataclass(frozen=True)
class StoredRun:
    """A run as read from its folder, whose records follow from one another."""

    folder: Path
    links: tuple[Link, ...]
    head: str
    """The digest of the last record."""
    sealed_head: str | None
    """The digest of the seal, which later commands do not change; None if the run never ended."""

    def all(self, kind: str, model: type[R]) -> list[R]:
        try:
            return [model.model_validate(link.data) for link in self.links if link.kind == kind]
        except ValidationError as error:
            raise BrokenRecord(
                f"A {kind} record in {self.folder} cannot be read.",
                "If a newer Patchwarden wrote it, upgrade.",
            ) from error

    def last(self, kind: str, model: type[R]) -> R | None:
        found = self.all(kind, model)
        return found[-1] if found else None

    @property
    def files(self) -> dict[str, str]:
        return {name: digest for link in self.links for name, digest in link.files.items()}

    def read(self, name: str) -> bytes:
        """Return a file of the run, checked against its digest once more."""
        content = _read(self.folder, name)
        if digest_of(content) != self.files.get(name):
            raise _broken(self.folder, f"{name} was changed")
        return content


def open_run(folder: Path) -> StoredRun:
    """Read a finished run. Any changed, missing or added file raises `BrokenRecord`."""
    run = read_chain(folder)
    if run.sealed_head is None:
        raise _broken(folder, "it has no seal, so it was cut off, is running, or lost records")
    if _read(folder, HEAD) != f"{run.head}\n".encode():
        raise _broken(folder, f"{HEAD} does not name the last record")
    present = set(_walk(folder))
    expected = {HEAD, *run.files}
    if missing := expected - present:
        raise _broken(folder, f"{min(missing)} is missing")
    digests = [*(link.previous or "" for link in run.links[1:]), run.head]
    records = {f"{RECORDS}/{link.file_name(d)}" for link, d in zip(run.links, digests, strict=True)}
    if added := present - expected - records:
        raise _broken(folder, f"{min(added)!a} was added")
    for name in run.files:
        run.read(name)
    return run


def read_chain(folder: Path) -> StoredRun:
    """Read the records alone, which a run that crashed also has."""
    if not folder.is_dir() or not any(
        (folder / n).exists() for n in (RECORDS, HEAD, "result.json")
    ):
        raise InvalidInput(f"{folder} is not a run's folder.", "Name one, or use --latest.")
    links: list[Link] = []
    head = sealed = None
    for path in sorted((folder / RECORDS).glob("*.json"), key=_in_order):
        name = f"{RECORDS}/{path.name}"
        content = _read(folder, name)
        try:
            link = Link.model_validate_json(content)
        except ValidationError as error:
            raise _broken(folder, f"{name!a} is not a record of format 1 or 2") from error
        if path.name != link.file_name(digest := digest_of(content)):
            raise _broken(folder, f"{name!a} was changed or added")
        if (link.number, link.previous, link.sealed) != (len(links) + 1, head, sealed):
            raise _broken(folder, f"{name} does not follow from the record before it")
        links.append(link)
        head = digest
        if link.kind == "seal" and sealed is None:
            sealed = digest
    if head is None:
        raise _broken(folder, "it has no records")
    return StoredRun(folder, tuple(links), head, sealed)


def _in_order(path: Path) -> tuple[int, str]:
    return len(path.name.partition("-")[0]), path.name


def _walk(folder: Path) -> Iterator[str]:
    """Yield everything but the folders that hold something."""
    for parent, folders, files in os.walk(folder):
        links = [name for name in folders if Path(parent, name).is_symlink()]
        for name in (*files, *links) if files or folders else ("",):
            yield Path(parent, name).relative_to(folder).as_posix()


def _read(folder: Path, name: str) -> bytes:
    try:
        facts = (folder / name).lstat()
        if not stat.S_ISREG(facts.st_mode) or facts.st_size > _LARGEST_FILE:
            raise _broken(folder, f"{name!a} is not a file that a run writes")
        return (folder / name).read_bytes()
    except FileNotFoundError as error:
        raise _broken(folder, f"{name} is missing") from error


def _broken(folder: Path, why: str) -> BrokenRecord:
    return BrokenRecord(f"The run {folder} does not verify: {why}.", _REMEDY)
