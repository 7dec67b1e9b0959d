"""A patch's source changes, cut into the smallest pieces that can be taken back."""

import ast
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from patchwarden.host.repository import Entry, Repository
from patchwarden.host.text import git_lines
from patchwarden.languages.parts import part_of
from patchwarden.proof.comments import code_lines
from patchwarden.proof.meaning import does_the_same, is_routine, may_be_routine, parse
from patchwarden.records.patch import Candidate, Change


@dataclass(frozen=True)
class Hunk:
    """What costs as much as the whole file is worked out only for the hunks that need it."""

    path: str
    line: int
    undo: Callable[[], Mapping[str, Entry | None]]
    """Gives the edits to the candidate's tree that take this hunk back."""
    inert: bool = False
    """It changes only remarks, docstrings or layout."""
    routine: Callable[[], bool] = bool

    @cached_property
    def is_routine(self) -> bool:
        """Say whether it is upkeep: a version number, type hints, an import that nothing uses."""
        return self.routine()


def source_hunks(
    repository: Repository, candidate: Candidate, check_time: Callable[[], None] = lambda: None
) -> list[Hunk]:
    """Cut up the source part. Taking a hunk back leaves the patch's tests as they are."""
    whole = {change.path: change.new for change in candidate.changes}
    tests = {change.path: change.new for change in part_of(repository, candidate, "test")}
    changes = [
        Change(path=c.path, role=c.role, old=tests.get(c.path, c.old), new=whole[c.path])
        for c in part_of(repository, candidate, "source")
    ]
    removed = {change.old.blob: change for change in changes if change.old and not change.new}
    hunks: list[Hunk] = []
    moved: set[str] = set()
    for change in changes:
        check_time()
        if change.old and change.new:
            file = _File(repository, change.path, change.old.entry, change.new.entry, check_time)
            hunks += file.hunks()
        elif change.new and (origin := removed.pop(change.new.blob, None)):
            # A file that only moved is one hunk: neither half makes sense alone.
            moved.add(origin.path)
            back = {change.path: None, origin.path: change.new.entry}
            hunks.append(Hunk(change.path, 1, back.copy))
        elif change.new:
            routine = partial(is_routine, change.path, b"", repository.blob(change.new.blob))
            hunks.append(Hunk(change.path, 1, {change.path: None}.copy, routine=routine))
    return hunks + [
        Hunk(change.path, 1, {change.path: change.old.entry}.copy)
        for change in changes
        if change.old and not change.new and change.path not in moved
    ]


class _File:
    """An edited file, parsed once however many hunks it has."""

    def __init__(
        self,
        repository: Repository,
        path: str,
        old: Entry,
        new: Entry,
        check_time: Callable[[], None],
    ) -> None:
        self._repository, self._path, self._check_time = repository, path, check_time
        self._old, self._new = old, new
        before, after = repository.blobs([old.blob, new.blob])
        self._before, self._after = git_lines(before), git_lines(after)
        self._is_python = path.endswith((".py", ".pyi"))
        # Python also ends a line at a lone CR, and its numbers are then not Git's.
        aligned = after.count(b"\r") == after.count(b"\r\n")
        self._module = parse(after) if self._is_python and aligned else None

    def hunks(self) -> Iterator[Hunk]:
        spans = self._repository.hunks(self._old.blob, self._new.blob)
        if not spans or self._old.mode != self._new.mode:
            whole = self._old if not spans else Entry(self._old.mode, self._new.blob)
            yield Hunk(self._path, 1, {self._path: whole}.copy)
        idle = set() if self._is_python else self._idle(spans)
        for number, (old, new) in enumerate(spans):
            self._check_time()
            inert = does_the_same(*self._excerpts(old, new)) if self._is_python else number in idle
            line = max(new.start + (new.stop > new.start), 1)
            undo, routine = partial(self._undo, old, new), partial(self._is_routine, old, new)
            yield Hunk(self._path, line, undo, inert, routine)

    def _without(self, old: slice, new: slice, start: int = 0, stop: int | None = None) -> bytes:
        after = self._after
        return b"".join([*after[start : new.start], *self._before[old], *after[new.stop : stop]])

    def _undo(self, old: slice, new: slice) -> dict[str, Entry]:
        return {self._path: Entry(self._new.mode, self._repository.store(self._without(old, new)))}

    def _is_routine(self, old: slice, new: slice) -> bool:
        self._check_time()
        is_module = self._path.endswith(".py") and not self._path.endswith("setup.py")
        if is_module and not may_be_routine(*self._excerpts(old, new)):
            return False
        return is_routine(self._path, self._without(old, new), b"".join(self._after))

    def _excerpts(self, old: slice, new: slice) -> tuple[bytes, bytes]:
        """Return the whole statements around a hunk of Python code, without it and with it."""
        header, start, stop = b"", 0, len(self._after)
        body = self._module.body if self._module else []
        while body:
            # One statement on each side shows where the hunk's own lines belong.
            first = bisect_right(body, new.start, key=_first_line) - 1
            last = bisect_left(body, new.stop + 1, key=lambda node: node.end_lineno or 0)
            node = body[first] if first == last else None
            if isinstance(node, ast.ClassDef) and _first_line(node.body[0]) <= new.start:
                header, body = b"class _:\n", node.body
                continue
            start = _first_line(body[first]) - 1 if first >= 0 else start
            stop = body[last].end_lineno or stop if last < len(body) else stop
            break
        with_it = b"".join(self._after[start:stop])
        return header + self._without(old, new, start, stop), header + with_it

    def _idle(self, spans: Sequence[tuple[slice, slice]]) -> set[int]:
        """Return the numbers of the hunks that leave the code as it is."""
        before, after = (code_lines(self._path, b"".join(v)) for v in (self._before, self._after))
        if before is None or after is None:
            return set()
        # A comment that opens in one hunk and closes in another changes the lines between.
        kept_before, kept_after = list(before), list(after)
        for old, new in reversed(spans):
            del kept_before[old], kept_after[new]
        if _code(kept_before) != _code(kept_after):
            return set()
        return {n for n, (old, new) in enumerate(spans) if _code(before[old]) == _code(after[new])}


def _first_line(node: ast.stmt) -> int:
    return min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))


def _code(lines: list[str]) -> list[str]:
    return [line for line in lines if line]
