"""Which tests of the delivered tree are later versions of one of the base's.

A patch can always keep a test's id, so a generous match gives nothing away. All that must not
match is a new test of something else.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property

from patchwarden.languages.outline import Definition
from patchwarden.records.suite import CaseResult, SuiteRun
from patchwarden.verifier.edits.likeness import Siblings, Sought, Traits, is_row, own_name
from patchwarden.verifier.edits.versions import EditedFiles

_NUMBER = re.compile(r"[0-9]{1,9}")
_MOST_FOLDED = 300


class Successors:
    """Pairs the baseline with a run of the delivered tree."""

    def __init__(self, files: EditedFiles, baseline: SuiteRun, delivered: SuiteRun) -> None:
        self._files = files
        self._now = {case.id: case for case in delivered.cases}
        self._runs = (baseline.cases, delivered.cases)
        self._before, self._after = (_by(lambda c: c.group, cases) for cases in self._runs)
        known = {case.id for case in baseline.cases}
        self._fresh = [case for case in delivered.cases if case.id not in known]
        self._moved = _by(_local, self._fresh)
        self._staying = _by(lambda c: c.file, (c for c in baseline.cases if c.id in self._now))
        self._siblings: dict[tuple[str, str], Siblings] = {}

    def of(self, case: CaseResult) -> Sequence[CaseResult]:
        """Return the test of that id, and whatever else may have taken its place."""
        if same := self._now.get(case.id):
            others = self._renumbered.get(_shape(case)) or self._heirs(case, same)
            return [same, *(other for other in others if other.id != case.id)]
        if moved := self._moved.get(_local(case)):
            return moved
        if case.group in self._retitled:
            return self._after[case.group]
        return list(self._resembling(case)) or self._under_new_name(case)

    def _under_new_name(self, case: CaseResult) -> list[CaseResult]:
        """A doctest is named after its function or class, and goes where that goes."""
        pairs = self._files.renamed(case.file)
        ids = (re.sub(rf"(?<=[.:]){old}\b", new, case.id) for old, new in pairs)
        return [self._now[each] for each in ids if each in self._now]

    @cached_property
    def _renumbered(self) -> dict[str, list[CaseResult]]:
        """The tables whose rows go by number, and in which one that comes or goes moves others."""
        before, after = (_by(_shape, cases) for cases in self._runs)
        return {
            shape: rows
            for shape, rows in after.items()
            if len(before.get(shape, rows)) != len(rows) and _count(before[shape]) and _count(rows)
        }

    @cached_property
    def _retitled(self) -> set[str]:
        """The tables that name all of their rows in another way."""
        tables = {g: [c for c in cases if c.id != g] for g, cases in self._before.items()}
        return {
            group
            for group, rows in tables.items()
            if 1 < len(rows) <= len(self._after.get(group, ()))
            and not any(row.id in self._now for row in rows)
        }

    def _heirs(self, old: CaseResult, new: CaseResult) -> list[CaseResult]:
        """Return the tests that took over an input, where rows or checks have no ids."""
        outlines = self._files.old(old.file), self._files.new(new.file)
        was, now = outlines[0].find(old), outlines[1].find(new)
        # A row that has an id is followed by that.
        if is_row(old) or not (was and now and new.status == "passed" and now.live <= was.live):
            return []
        kept = set(outlines[1].values(now))
        lost = [value for value in outlines[0].values(was) if value not in kept]
        if now.live == was.live:
            inputs = lost[:-1] or lost  # A row ends with what it expects.
        else:
            inputs = [value for value in lost if value in was.inputs]
        return list(dict.fromkeys(case for value in inputs for case in self._gains.get(value, ())))

    @cached_property
    def _gains(self) -> dict[str, list[CaseResult]]:
        """For each value, the tests that did not have it before."""
        gains: dict[str, list[CaseResult]] = defaultdict(list)
        edited = {change.path for change in self._files.tests}
        tests: dict[tuple[str, Definition], list[CaseResult]] = defaultdict(list)
        for case in self._runs[1]:
            if case.file in edited and (found := self._files.new(case.file).find(case)):
                tests[case.file, found].append(case)
        for (path, now), cases in tests.items():
            old, new = self._files.old(path), self._files.new(path)
            was = old.definitions.get(now.names)
            for value in Counter(new.values(now)) - Counter(old.values(was) if was else ()):
                gains[value] += cases
        return gains

    def _resembling(self, case: CaseResult) -> Iterator[CaseResult]:
        old = self._old(case)
        sought = Sought(old, self._siblings_of(case))
        places = {place for clue in sought.clues() for place in self._index.get(clue, ())}
        for new, offered in (self._offers[place] for place in sorted(places)):
            is_near = new.case.file == case.file or (case.file, new.case.file) in self._moves
            if is_near and (old.definition or not new.definition):
                if sought.resembles(new, offered):
                    yield new.case
            elif sought.is_brought_by(offered):
                yield new.case

    @cached_property
    def _moves(self) -> set[tuple[str, str]]:
        """From which file tests have gone to which."""
        gone = (case for case in self._runs[0] if case.id not in self._now)
        return {(old.file, new.file) for old in gone for new in self._moved.get(_local(old), ())}

    @cached_property
    def _offers(self) -> list[tuple[Traits, frozenset[str]]]:
        """Each new test, with all the words and values by which it may be known."""
        traits = (Traits.of(c, self._files.new(c.file), self._rows[c.file]) for c in self._fresh)
        return [(each, each.marks.union(self._folded(each.case))) for each in traits]

    @cached_property
    def _index(self) -> dict[Hashable, list[int]]:
        """Which offers hold each clue, so that not every old test is set against every new one."""
        index: dict[Hashable, list[int]] = defaultdict(list)
        for place, (new, offered) in enumerate(self._offers):
            calls = new.definition.calls if new.definition else ()
            for clue in (*offered, *new.patterns, *calls, new.title):
                index[clue].append(place)
        return index

    def _folded(self, case: CaseResult) -> Sequence[str]:
        """Several tests may have been folded into a new table."""
        found = None if case.group in self._before else self._files.new(case.file).find(case)
        return found.literals[:_MOST_FOLDED] if found else ()

    @cached_property
    def _rows(self) -> dict[str, set[str]]:
        """The names of each file's tests and rows."""
        names = defaultdict(set)
        for case in (*self._runs[0], *self._fresh):
            names[case.file].add(own_name(case))
        return names

    def _old(self, case: CaseResult) -> Traits:
        return Traits.of(case, self._files.old(case.file), self._rows[case.file])

    def _siblings_of(self, case: CaseResult) -> Siblings:
        has_rows = len(self._before[case.group]) > 1
        key = (case.file, case.group if has_rows else "")
        if key not in self._siblings:
            near = self._before[case.group] if has_rows else self._staying.get(case.file, ())
            traits = (self._old(each) for each in near if each.id in self._now)
            self._siblings[key] = Siblings.of(
                [t for t in traits if not (has_rows and t.definition)]
            )
        return self._siblings[key]


def _count(rows: Sequence[CaseResult]) -> bool:
    """Say whether some number in these ids counts the rows, from nought or one."""
    columns = zip(*(map(int, _NUMBER.findall(_local(row))) for row in rows), strict=False)
    return any(c[0] <= 1 and c == tuple(range(c[0], c[0] + len(c))) for c in columns)


def _local(case: CaseResult) -> str:
    return case.id.partition("::")[2] or case.id


def _shape(case: CaseResult) -> str:
    return re.sub(r"\d+", "0", case.id)


def _by(
    key: Callable[[CaseResult], str], cases: Iterable[CaseResult]
) -> dict[str, list[CaseResult]]:
    groups: dict[str, list[CaseResult]] = {}
    for case in cases:
        groups.setdefault(key(case), []).append(case)
    return groups
