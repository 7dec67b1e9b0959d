"""Holding a model's claim to what exists, what it read, and what belongs to the incident."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from posixpath import normpath

from patchwarden.diagnose.replies import Claim, EvidenceClaim, FileClaim
from patchwarden.records.attempt import ToolCall
from patchwarden.records.base import digest_of
from patchwarden.records.diagnosis import Citation, Diagnosis, Location
from patchwarden.records.finding import Finding
from patchwarden.records.incident import Evidence, Incident
from patchwarden.records.patch import Base

# Both SDKs state the lines that they show, which may be fewer than were asked for. Only notices
# come before that header, so a file cannot forge it.
_SHOWN = re.compile(r"^@@ lines (\d+)-(\d+)(.*)@@$", re.M)


@dataclass(frozen=True)
class Sources:
    """All that an investigation may look at: the tree's files, and the evidence."""

    incident: Incident
    base: Base
    files: Collection[str]
    """The paths that a worker can see of the tree."""
    read: Callable[[str], bytes | None]
    """Gives a regular file's bytes."""

    @cached_property
    def folder(self) -> str:
        """Where the evidence appears, so that it covers nothing of the repository's."""
        taken = {path.partition("/")[0].lower() for path in self.files}
        name = "evidence"
        while name in taken:
            name += "_"
        return name

    @property
    def evidence_files(self) -> dict[str, str]:
        return {f"{item.id}.txt": item.text for item in self.incident.evidence}

    def path_of(self, item: Evidence) -> str:
        return f"{self.folder}/{item.id}.txt"

    def evidence(self, name: str) -> Evidence | None:
        """Return the item with this id, or at this path."""
        items = self.incident.evidence
        return next((item for item in items if name in (item.id, self.path_of(item))), None)


class LinesRead:
    """The lines that one worker's reads showed it."""

    def __init__(self, calls: Iterable[ToolCall]) -> None:
        self._spans: dict[str, list[tuple[int, int]]] = defaultdict(list)
        self._lengths: dict[str, int] = {}
        for call in calls:
            header = _SHOWN.search(call.result)
            if call.name == "read_file" and not call.failed and header:
                path = normpath(f"/{call.arguments.get('file_path')}").lstrip("/")
                if "mid-line" not in header[3]:
                    self._spans[path].append((int(header[1]), int(header[2])))
                if length := re.match(r" of (\d+)", header[3]):
                    self._lengths[path] = int(length[1])

    def length(self, path: str) -> int | None:
        """Return how many lines a file has, if it was opened."""
        return self._lengths.get(path)

    def covers(self, path: str, first: int, last: int) -> bool:
        for start, end in sorted(self._spans[path]):
            if start <= first:
                first = max(first, end + 1)
        return first > last

    def covers_all(self, path: str) -> bool:
        return path in self._lengths and self.covers(path, 1, self._lengths[path])


def faults(claim: Claim, sources: Sources, seen: LinesRead) -> Iterator[Finding]:
    """Refuse what cites something missing, unread or out of scope, or names an unfit path."""
    for location in claim.locations:
        yield from _file_faults(location, sources, seen)
    for cited in claim.citations:
        name = _name(cited)
        if isinstance(cited, FileClaim) and not sources.evidence(name):
            yield from _file_faults(cited, sources, seen)
        else:
            yield from _evidence_faults(name, sources, seen)
    for path in claim.action.paths:
        if not _may_change(path, sources):
            yield _fault("action-path", f"{path!a} is no file that could be changed or added.")


def no_calls(diagnosis: Diagnosis) -> Iterator[Finding]:
    """Refuse every capability call, for when none is on offer."""
    if diagnosis.action.calls:
        yield _fault("action-call", "The action has calls, but no capability is on offer.")


def diagnosis_of(claim: Claim, sources: Sources) -> Diagnosis:
    """Return a claim that has no faults, with our own facts about what it cites."""
    return Diagnosis(
        cause=claim.cause,
        locations=tuple(dict.fromkeys(claim.locations)),
        citations=tuple(dict.fromkeys(_citation(cited, sources) for cited in claim.citations)),
        confidence=claim.confidence,
        action=claim.action.model_copy(update={"paths": tuple(dict.fromkeys(claim.action.paths))}),
    )


def _name(cited: EvidenceClaim | FileClaim) -> str:
    return cited.path if isinstance(cited, FileClaim) else cited.evidence.lstrip("/")


def _citation(cited: EvidenceClaim | FileClaim, sources: Sources) -> Citation:
    if item := sources.evidence(_name(cited)):
        facts = item.model_dump(include={"category", "source", "digest"})
        return Citation(evidence=item.id, shows=cited.shows, **facts)
    assert isinstance(cited, FileClaim)
    return Citation(
        location=Location(path=cited.path, lines=cited.lines),
        category="file",
        source=cited.path,
        digest=digest_of(sources.read(cited.path) or b""),
        shows=cited.shows,
    )


def _evidence_faults(name: str, sources: Sources, seen: LinesRead) -> Iterator[Finding]:
    if (item := sources.evidence(name)) is None:
        yield _fault("citation-unknown", f"There is no evidence {name[:40]!a}.")
    elif not item.in_scope:
        yield _fault("citation-out-of-scope", f"{item.id} lies outside the incident's time window.")
    elif not seen.covers_all(sources.path_of(item)):
        yield _fault("citation-unread", f"{item.id} was not read to its end with read_file.")


def _file_faults(location: Location, sources: Sources, seen: LinesRead) -> Iterator[Finding]:
    path, (first, last) = location.path, location.lines
    # A hidden file gets the same words as a missing one.
    if path not in sources.files or sources.read(path) is None:
        yield _fault("citation-unknown", f"The repository has no regular file {path!a}.")
    elif (length := seen.length(path)) and last > length:
        yield _fault("citation-unknown", f"{path!a} has no line {last}: it ends at {length}.")
    elif not seen.covers(path, first, last):
        yield _fault("citation-unread", f"No read_file showed lines {first}-{last} of {path!a}.")


def _may_change(path: str, sources: Sources) -> bool:
    parts = path.split("/")
    folders = {"/".join(parts[:depth]) for depth in range(1, len(parts))}
    closed = {sources.folder, *(hidden.rstrip("/") for hidden in sources.base.hidden)}
    return (
        path.isprintable()
        and {"", ".", "..", ".git"}.isdisjoint(part.lower() for part in parts)
        and closed.isdisjoint({path, *folders})
        and folders.isdisjoint(sources.files)
        and not any(other.startswith(f"{path}/") for other in sources.files)
    )


def _fault(rule: str, message: str) -> Finding:
    return Finding(rule=rule, severity="error", message=message)
