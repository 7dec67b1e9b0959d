"""The two versions of the files in which a patch changes tests, and the lines that differ."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile

from patchwarden.config.settings import Layout
from patchwarden.host.repository import EXECUTABLE, FILE, Repository
from patchwarden.host.text import git_lines, to_text
from patchwarden.languages.outline import Definition, Outline
from patchwarden.languages.roles import inline_lines, may_hold_tests, role_of
from patchwarden.languages.table import is_code, language_of
from patchwarden.records.patch import Candidate, Change
from patchwarden.records.suite import CaseResult

_LINES_SHOWN, _LINE_LENGTH, _HUNKS_SHOWN = 8, 160, 3
_Lines = tuple[tuple[int, str], ...]
_WORD = re.compile(r"[^\W_]+(?:\.\d+)*")


def words(text: str) -> list[str]:
    """Split a name, a message or a line into words and numbers."""
    return _WORD.findall(text)


@dataclass(frozen=True)
class LineEdit:
    """Adjacent lines that go, and those that come in their place, each by its number."""

    path: str
    removed: _Lines
    added: _Lines

    def within(self, old: range, new: range) -> "LineEdit":
        removed = tuple(line for line in self.removed if line[0] in old)
        return LineEdit(self.path, removed, tuple(line for line in self.added if line[0] in new))

    @property
    def text(self) -> str:
        return "\n".join(text for _, text in (*self.removed, *self.added))

    def shown(self) -> Iterator[str]:
        yield f"{self.path}:{(self.added or self.removed)[0][0]}"
        for sign, lines, others in (
            ("-", self.removed, self.added),
            ("+", self.added, self.removed),
        ):
            for _, text in lines[:_LINES_SHOWN]:
                yield f"{sign} {_where_it_differs(text.strip(), others[:_LINES_SHOWN])}"
            if len(lines) > _LINES_SHOWN:
                yield f"{sign} ... {len(lines) - _LINES_SHOWN} more lines"


@dataclass(frozen=True)
class EditedFiles:
    """Reads each file once, and only when it is asked for."""

    repository: Repository
    candidate: Candidate
    tests: tuple[Change, ...]
    """The patch's test part."""
    layout: Layout
    _outlines: dict[tuple[str, str], Outline] = field(default_factory=dict, init=False)
    _edits: dict[str, list[LineEdit]] = field(default_factory=dict, init=False)

    def old(self, path: str) -> Outline:
        return self._outline(self.candidate.base.tree, path)

    def new(self, path: str) -> Outline:
        return self._outline(self.candidate.tree, path)

    @cached_property
    def existing(self) -> frozenset[str]:
        """The base's files in which the patch edits or removes tests, their helpers or data."""
        return frozenset(change.path for change in self.tests if change.old)

    def is_edited(self, old: CaseResult, new: CaseResult) -> bool:
        """Say whether a test's own code differs from that of its later version."""
        before, after = self.old(old.file).find(old), self.new(new.file).find(new)
        return bool(before and after and before.code != after.code)

    def is_emptied(self, old: Definition, new: Definition) -> bool:
        """Say whether its checks are gone, and not just handed to a helper in another file."""
        if not old.is_emptied_in(new):
            return False
        return bool(old.live & new.dead) or not any(map(self._asserts, new.calls - old.calls))

    def _asserts(self, helper: str) -> bool:
        paths = (path for path, content in self._test_code.items() if helper.encode() in content)
        found = (each for path in paths for each in self.new(path).definitions.values())
        return any(each.names[-1] == helper and each.live for each in found)

    @cached_property
    def _test_code(self) -> dict[str, bytes]:
        entries = self.repository.files(self.candidate.tree)
        files = (path for path, entry in entries.items() if entry.mode in (FILE, EXECUTABLE))
        paths = [path for path in files if is_code(path) and may_hold_tests(path, self.layout)]
        contents = self.repository.blobs([entries[path].blob for path in paths])
        return dict(zip(paths, contents, strict=True))

    def rewritten(self) -> Iterator[tuple[str, Definition, Definition]]:
        """Yield the tests and helpers that keep their name and place, and whose code changes."""
        for path in sorted(self.existing):
            after = self.new(path).definitions
            unchanged = {(each.names, each.code) for each in after.values()}
            inline = self._inline_lines(path)
            for names, before in reversed(self.old(path).definitions.items()):
                if inline is not None and before.lines.start not in inline:
                    continue
                # A namesake that comes or goes moves the others' numbers. A test's may hide it.
                is_moved = not before.is_test and (before.names, before.code) in unchanged
                if names in after and after[names].code != before.code and not is_moved:
                    yield path, before, after[names]

    def _inline_lines(self, path: str) -> set[int] | None:
        """Return where the base's tests lie, in a file that holds the product's functions too."""
        if not language_of(path).inline_tests or role_of(path, self.layout) == "test":
            return None
        return inline_lines(path, self.repository.read(self.candidate.base.tree, path) or b"")

    def renamed(self, path: str) -> Iterator[tuple[str, str]]:
        """Yield each old and new name, where a line of source changes in that name alone."""
        for edit in self.edits(path) if role_of(path, self.layout) == "source" else ():
            for lines in zip(edit.removed, edit.added, strict=False):
                old, new = (set(re.findall(r"\w+", text)) for _, text in lines)
                if len(old - new) == len(new - old) == 1:
                    yield min(old - new), min(new - old)

    def shared_edits(self) -> list[LineEdit]:
        """Return the edits that may bear on a test from outside: to its data, say, or a helper."""
        paths = (c.path for c in self.tests if c.old or not is_code(c.path))
        return [edit for path in paths for edit in self.edits(path)]

    def own_edits(self, old: CaseResult, new: CaseResult) -> list[LineEdit]:
        """Return the changed lines of a test's old version and of its new one."""
        before, after = self.old(old.file).find(old), self.new(new.file).find(new)
        gone, come = (each.lines if each else range(0) for each in (before, after))
        clipped = (
            edit.within(
                gone if path == old.file else range(0), come if path == new.file else range(0)
            )
            for path in dict.fromkeys((old.file, new.file))
            for edit in self.edits(path)
        )
        return [edit for edit in clipped if edit.text.strip()]

    def edits(self, path: str) -> Sequence[LineEdit]:
        if path not in self._edits:
            changes = (change for change in self.candidate.changes if change.path == path)
            self._edits[path] = [edit for change in changes for edit in self.edits_in(change)]
        return self._edits[path]

    def edits_in(self, change: Change) -> Iterator[LineEdit]:
        """Yield those of one part alone, such as the doctests of a source file."""
        sides = [
            s if s and s.mode in (FILE, EXECUTABLE) else None for s in (change.old, change.new)
        ]
        blobs = [side.blob if side else self.repository.store(b"") for side in sides]
        contents = list(self.repository.blobs(blobs))
        if any(b"\0" in content for content in contents):
            old, new = (((1, f"binary, {len(c)} bytes"),) if c else () for c in contents)
            yield LineEdit(change.path, old, new)
            return
        lines = [list(enumerate(map(_text, git_lines(content)), 1)) for content in contents]
        for before, after in self.repository.hunks(*blobs):
            yield LineEdit(change.path, tuple(lines[0][before]), tuple(lines[1][after]))

    def _outline(self, tree: str, path: str) -> Outline:
        if (tree, path) not in self._outlines:
            self._outlines[tree, path] = Outline(path, self.repository.read(tree, path) or b"")
        return self._outlines[tree, path]


def most_telling(edits: Iterable[LineEdit], said: str) -> list[LineEdit]:
    """Choose the edits that share most with what a failure said. Replaced lines come first."""
    known = set(words(said))

    def weight(edit: LineEdit) -> tuple[bool, int]:
        old, new = (
            {w for _, text in side for w in words(text)} for side in (edit.removed, edit.added)
        )
        return bool(edit.removed), len(known & (old ^ new))

    given = [edit for edit in edits if edit.text.strip()]
    return sorted(_without_moves(given) or given, key=weight, reverse=True)[:_HUNKS_SHOWN]


def _without_moves(edits: Sequence[LineEdit]) -> list[LineEdit]:
    """Leave out blank lines, and those that only move or are indented in another way."""
    gone = {(e.path, *text.split()) for e in edits for _, text in e.removed}
    come = {(e.path, *text.split()) for e in edits for _, text in e.added}
    idle = gone & come | {(edit.path,) for edit in edits}

    def left(path: str, lines: _Lines) -> _Lines:
        return tuple(line for line in lines if (path, *line[1].split()) not in idle)

    rest = (LineEdit(e.path, left(e.path, e.removed), left(e.path, e.added)) for e in edits)
    return [edit for edit in rest if edit.text]


def _where_it_differs(text: str, others: _Lines) -> str:
    """Cut a long line so that what sets it apart from the other version stays in view."""
    alike = (map(str.__eq__, text, other.strip()) for _, other in others)
    shared = max((sum(takewhile(bool, each)) for each in alike), default=0)
    start = max(min(shared - _LINE_LENGTH // 4, len(text) - _LINE_LENGTH), 0)
    end = start + _LINE_LENGTH
    return f"{'...' if start else ''}{text[start:end]}{'...' if text[end:] else ''}"


def _text(line: bytes) -> str:
    return to_text(line, errors="replace").rstrip("\r\n")
