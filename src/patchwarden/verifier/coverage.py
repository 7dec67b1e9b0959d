"""Copies of a patch's trees with markers on its changed lines, and what their runs recorded.

The record comes from the patch's own process, so nothing may be accepted or refused on it.
"""

import posixpath
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, groupby
from typing import NamedTuple

from patchwarden.host.deadline import Deadline
from patchwarden.host.repository import EXECUTABLE, FILE, Entry, Repository
from patchwarden.host.text import git_lines
from patchwarden.languages.markers import MarkedFile, Part, mark
from patchwarden.languages.roles import inline_lines
from patchwarden.languages.table import edit_of, is_code, language_of
from patchwarden.records.patch import Change
from patchwarden.records.suite import Selection, SuiteRun

_MOST_FILES = 200
"""The proof's own runs wait while these are read."""


class Point(NamedTuple):
    """A piece of code on a changed line of the candidate, or a side of a condition there."""

    path: str
    line: int
    place: int
    """Among those of its line."""
    kind: Part


@dataclass(frozen=True)
class LinesRun:
    """What the tests ran of the patch's source."""

    points: frozenset[Point] = frozenset()
    new: frozenset[Point] | None = None
    """Those that the patch's new and edited tests ran, if that is known."""
    old: frozenset[Point] | None = None
    """Those that the base's tests ran on the patched source, if that is known."""
    unmeasured: Mapping[str, str] = field(default_factory=dict)
    """For the changed code of which nothing is known, the reason."""
    tests: frozenset[str] = frozenset()
    """The ids of the tests that passed while this was recorded."""
    mute: frozenset[str] = frozenset()
    """The files that may have run where no marker records. They have no points."""

    def misses(self, path: str, lines: range) -> bool:
        """Say whether there is code on these lines, and the new tests run none of it."""
        there = [point for line in lines for point in self._on_line.get((path, line), ())]
        return self.new is not None and bool(there) and self.new.isdisjoint(there)

    @cached_property
    def _on_line(self) -> Mapping[tuple[str, int], Sequence[Point]]:
        lines = groupby(sorted(self.points), lambda point: (point.path, point.line))
        return {place: list(points) for place, points in lines}


@dataclass(frozen=True)
class MarkedCopy:
    """A tree with markers. With nothing to mark, it is the tree itself."""

    tree: str
    slots: Mapping[Point, int]
    files: Mapping[str, range]
    """The slots of each file."""

    def recording(self, selection: Selection) -> Selection:
        count = max((slots.stop for slots in self.files.values()), default=0)
        return selection.model_copy(update={"marks": count})

    def ran(self, runs: Iterable[SuiteRun]) -> frozenset[Point]:
        marks = {mark for run in runs for mark in run.marks}
        return frozenset(point for point, slot in self.slots.items() if slot in marks)

    def mute(self, runs: Iterable[SuiteRun]) -> frozenset[str]:
        """Return the files of a language that may be mute, and of which nothing was heard."""
        marks = {mark for run in runs for mark in run.marks}
        heard = {language_of(path).name for path, own in self.files.items() if marks & set(own)}
        paths = {point.path for point in self.slots}
        return frozenset(p for p in paths if _may_be_mute(p) and language_of(p).name not in heard)


class Marking:
    """The changed lines of one candidate, ready to be marked in any tree that has its source."""

    def __init__(
        self, repository: Repository, tree: str, source: Sequence[Change], deadline: Deadline
    ) -> None:
        self._repository, self._entries = repository, repository.files(tree)
        self._files: dict[str, MarkedFile] = {}
        self._slots = 0
        self.unmeasured: dict[str, str] = {}
        changes = [change for change in source if is_code(change.path)]
        for path, content, lines in self._changed_code(changes):
            deadline.check()
            if not language_of(path).coverage:
                self.unmeasured[path] = "that language is not supported"
            elif not (file := _marked(path, content, lines, self._slots)):
                self.unmeasured[path] = "the code could not be parsed"
            elif file.lines:
                self._files[path], self._slots = file, file.slots.stop

    def copy_of(self, tree: str, tests: Collection[str] = ()) -> MarkedCopy:
        """Mark a tree. Files of `tests` that will run tell "nothing ran" from "none records"."""
        repository, entries = self._repository, self._repository.files(tree)
        files: dict[str, MarkedFile] = {}
        slots: dict[Point, int] = {}
        free = self._slots
        for path in filter(entries.__contains__, self._files):
            file = own = self._files[path]
            lines = {line: line for line in own.lines}
            if entries[path] != self._entries[path]:
                # The file holds tests too, and this tree has other ones.
                lines = self._moved(self._entries[path], entries[path], own.lines)
                content = repository.blob(entries[path].blob)
                if not (other := _marked(path, content, set(lines.values()), free)):
                    continue
                file, free = other, other.slots.stop
            files[path] = file
            for line, there in lines.items():
                for place, marker in enumerate(file.lines.get(there, ())):
                    slots[Point(path, line, place, marker.part)] = marker.slot
        doubted = {language_of(path).name for path in files if _may_be_mute(path)}
        for path in sorted(path for path in tests if language_of(path).name in doubted)[:3]:
            is_free = path not in files and path in entries and _is_file(entries[path])
            if is_free and (other := _marked(path, repository.blob(entries[path].blob), (), free)):
                files[path], free = other, other.slots.stop
        edits = {p: Entry(entries[p].mode, repository.store(f.content)) for p, f in files.items()}
        marked = repository.edit(tree, edits) if edits else tree
        return MarkedCopy(marked, slots, {path: file.slots for path, file in files.items()})

    @property
    def points(self) -> frozenset[Point]:
        return frozenset(
            Point(path, line, place, marker.part)
            for path, file in self._files.items()
            for line, markers in file.lines.items()
            for place, marker in enumerate(markers)
        )

    def _moved(self, old: Entry, new: Entry, lines: Collection[int]) -> dict[int, int]:
        """Return the numbers that some lines have in another version of their file."""
        end = len(git_lines(self._repository.blob(old.blob)))
        found: dict[int, int] = {}
        start = shift = 0
        last = (slice(end, end), slice(0, 0))
        for before, after in chain(self._repository.hunks(old.blob, new.blob), [last]):
            found |= {n: n + shift for n in range(start + 1, before.start + 1) if n in lines}
            start, shift = before.stop, after.stop - before.stop
        return found

    def _changed_code(self, changes: Sequence[Change]) -> Iterator[tuple[str, bytes, set[int]]]:
        """Yield each source file with the lines that the patch adds, other than for layout."""
        repository = self._repository
        # A file that moved is compared with what it was.
        gone = {posixpath.basename(c.path): c.old for c in changes if c.old and not c.new}
        origins = {key: old for name, old in gone.items() for key in (name, old.blob)}
        for number, change in enumerate(change for change in changes if change.new):
            path, markers = change.path, language_of(change.path).coverage
            new = self._entries.get(path)
            if not (new and _is_file(new)) or (markers and path.endswith(markers.declarations)):
                continue
            if number >= _MOST_FILES:
                self.unmeasured[path] = f"only {_MOST_FILES} files of a patch are"
                continue
            old = change.old or origins.get(new.blob) or origins.get(posixpath.basename(path))
            blobs = (old.blob if old else repository.store(b""), new.blob)
            (before, after), hunks = repository.blobs(blobs), repository.hunks(*blobs)
            inert = edit_of(path, before, after).inert(hunks)
            added = (span for (_, span), idle in zip(hunks, inert, strict=True) if not idle)
            lines = {line + 1 for span in added for line in range(span.start, span.stop)}
            if lines := lines - inline_lines(path, after):
                yield path, after, lines


def _marked(path: str, content: bytes, lines: Collection[int], first: int) -> MarkedFile | None:
    markers, suffix = language_of(path).coverage, posixpath.splitext(path)[1]
    return mark(markers, suffix, content, lines, first) if markers else None


def _may_be_mute(path: str) -> bool:
    markers = language_of(path).coverage
    return bool(markers and markers.may_be_mute)


def _is_file(entry: Entry) -> bool:
    return entry.mode in (FILE, EXECUTABLE)
