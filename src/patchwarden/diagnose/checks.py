"""Holding a model's claim to what exists, what it read, and what belongs to the incident."""

from collections.abc import Iterator

from patchwarden.diagnose.replies import Claim, EvidenceClaim, FileClaim
from patchwarden.diagnose.scene import Scene, Seen
from patchwarden.records.base import digest_of
from patchwarden.records.diagnosis import Citation, Diagnosis, Location
from patchwarden.records.finding import Finding


def faults(claim: Claim, scene: Scene, seen: Seen) -> Iterator[Finding]:
    for location in claim.locations:
        yield from _file_faults(location, scene, seen)
    for cited in claim.citations:
        name = _name(cited)
        if isinstance(cited, FileClaim) and not scene.evidence(name):
            yield from _file_faults(cited, scene, seen)
        else:
            yield from _evidence_faults(name, scene, seen)
    for path in claim.action.paths:
        if not _may_change(path, scene):
            yield _fault("action-path", f"{path!a} is no file that could be changed or added.")


def no_calls(diagnosis: Diagnosis) -> Iterator[Finding]:
    if diagnosis.action.calls:
        yield _fault("action-call", "The action has calls, but no capability is on offer.")


def diagnosis_of(claim: Claim, scene: Scene) -> Diagnosis:
    """Return a claim that has no faults, with our own facts about what it cites."""
    return Diagnosis(
        cause=claim.cause,
        locations=tuple(dict.fromkeys(claim.locations)),
        citations=tuple(dict.fromkeys(_citation(cited, scene) for cited in claim.citations)),
        confidence=claim.confidence,
        action=claim.action.model_copy(update={"paths": tuple(dict.fromkeys(claim.action.paths))}),
    )


def _name(cited: EvidenceClaim | FileClaim) -> str:
    return cited.path if isinstance(cited, FileClaim) else cited.evidence.lstrip("/")


def _citation(cited: EvidenceClaim | FileClaim, scene: Scene) -> Citation:
    if item := scene.evidence(_name(cited)):
        facts = item.model_dump(include={"category", "source", "digest"})
        return Citation(evidence=item.id, shows=cited.shows, **facts)
    assert isinstance(cited, FileClaim)
    return Citation(
        location=Location(path=cited.path, lines=cited.lines),
        category="file",
        source=cited.path,
        digest=digest_of(scene.read(cited.path) or b""),
        shows=cited.shows,
    )


def _evidence_faults(name: str, scene: Scene, seen: Seen) -> Iterator[Finding]:
    if (item := scene.evidence(name)) is None:
        yield _fault("citation-unknown", f"There is no evidence {name[:40]!a}.")
    elif not item.in_scope:
        yield _fault("citation-out-of-scope", f"{item.id} lies outside the incident's time window.")
    elif not seen.covers_all(scene.path_of(item)):
        yield _fault("citation-unread", f"{item.id} was not read to its end with read_file.")


def _file_faults(location: Location, scene: Scene, seen: Seen) -> Iterator[Finding]:
    path, (first, last) = location.path, location.lines
    # A hidden file gets the same words as a missing one.
    if path not in scene.files or scene.read(path) is None:
        yield _fault("citation-unknown", f"The repository has no regular file {path!a}.")
    elif (length := seen.length(path)) and last > length:
        yield _fault("citation-unknown", f"{path!a} has no line {last}: it ends at {length}.")
    elif not seen.covers(path, first, last):
        yield _fault("citation-unread", f"No read_file showed lines {first}-{last} of {path!a}.")


def _may_change(path: str, scene: Scene) -> bool:
    parts = path.split("/")
    folders = {"/".join(parts[:depth]) for depth in range(1, len(parts))}
    closed = {scene.folder, *(hidden.rstrip("/") for hidden in scene.base.hidden)}
    return (
        path.isprintable()
        and {"", ".", "..", ".git"}.isdisjoint(part.lower() for part in parts)
        and closed.isdisjoint({path, *folders})
        and folders.isdisjoint(scene.files)
        and not any(other.startswith(f"{path}/") for other in scene.files)
    )


def _fault(rule: str, message: str) -> Finding:
    return Finding(rule=rule, severity="error", message=message)
