"""A patch's source changes, cut into the smallest pieces that can be taken back."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from unidiff.patch import PatchSet

from patchwarden.host.repository import Entry, Repository
from patchwarden.proof.meaning import is_routine, meaning
from patchwarden.records.patch import Candidate, Change


@dataclass(frozen=True)
class Hunk:
    path: str
    line: int
    undo: Mapping[str, Entry | None]
    """The edits to the candidate's tree that take this hunk back."""
    inert: bool = False
    """It changes only comments, docstrings or layout."""
    contents: tuple[bytes, bytes] | None = None
    """Its file without it and with it, unless the file moves or goes."""

    @cached_property
    def is_routine(self) -> bool:
        """Say whether it is upkeep: a version number, type hints, an import that nothing uses."""
        return self.contents is not None and is_routine(self.path, *self.contents)


def source_hunks(repository: Repository, candidate: Candidate) -> list[Hunk]:
    changes = candidate.having("source")
    removed = {change.old.blob: change for change in changes if change.old and not change.new}
    hunks: list[Hunk] = []
    for change in changes:
        if change.old and change.new:
            hunks += _edits(repository, candidate, change, change.old.entry, change.new.entry)
        elif change.new:
            # A file that only moved is one hunk: neither half makes sense alone.
            origin = removed.pop(change.new.blob, None)
            back = {origin.path: change.new.entry} if origin else {}
            (content,) = repository.blobs([change.new.blob])
            contents = None if origin else (b"", content)
            hunks.append(Hunk(change.path, 1, {change.path: None, **back}, contents=contents))
    moved = {path for hunk in hunks for path in hunk.undo}
    return hunks + [
        Hunk(change.path, 1, {change.path: change.old.entry})
        for change in changes
        if change.old and not change.new and change.path not in moved
    ]


def _edits(
    repository: Repository, candidate: Candidate, change: Change, old: Entry, new: Entry
) -> Iterator[Hunk]:
    before, after = (_lines(content) for content in repository.blobs([old.blob, new.blob]))
    patched = b"".join(after)
    meant = meaning(change.path, patched)
    diff = repository.diff(candidate.base.tree, candidate.tree, change.path, context=0)
    # unidiff stumbles on odd paths, so it gets the hunks under a plain header.
    body = _lines(diff[diff.find(b"\n@@ ") + 1 :]) if b"\n@@ " in diff else []
    (parsed,) = PatchSet(["--- a\n", "+++ b\n", *(line.decode("latin-1") for line in body)])
    if not parsed:
        yield Hunk(change.path, 1, {change.path: old})
    for hunk in parsed:
        # An empty range names the line before it.
        source = hunk.source_start - bool(hunk.source_length)
        target = hunk.target_start - bool(hunk.target_length)
        lines = list(after)
        lines[target : target + hunk.target_length] = before[source : source + hunk.source_length]
        content = b"".join(lines)
        yield Hunk(
            change.path,
            max(hunk.target_start, 1),
            {change.path: Entry(new.mode, repository.store(content))},
            inert=meant is not None and meant == meaning(change.path, content),
            contents=(content, patched),
        )


def _lines(content: bytes) -> list[bytes]:
    """Split as Git does: at LF alone."""
    *whole, last = content.split(b"\n")
    return [line + b"\n" for line in whole] + ([last] if last else [])
