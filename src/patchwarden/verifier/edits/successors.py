"""Which tests of the delivered tree are later versions of one of the base's.

A patch can always keep a test's id, so a generous match gives nothing away. All that must not
match is a new test of something else.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from patchwarden.languages.outline import Definition, Outline
from patchwarden.records.suite import CaseResult, SuiteRun
from patchwarden.verifier.edits.versions import EditedFiles, words

_FILLERS = frozenset(("test", "tests", "it", "should", "a", "an", "the"))
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_DISTINCT_LENGTH = 3


@dataclass(frozen=True)
class _Traits:
    """What a test is known by, apart from its id."""

    case: CaseResult
    title: tuple[str, ...]
    """The words of its own name; of a row, those of the row's."""
    definition: Definition | None
    """None for a row, and for a test whose name is made as it runs."""
    literals: frozenset[str]

    @classmethod
    def of(cls, case: CaseResult, outline: Outline) -> "_Traits":
        found = outline.find(case)
        row = case.id[len(case.group) :] if case.id.startswith(case.group) else ""
        if found and not row:
            title = words(_HUMP.sub(" ", found.names[-1]).lower())
            title = [word for word in title if word not in _FILLERS]
            return cls(case, tuple(title), found, frozenset(found.literals))
        name = row[1:].removesuffix("]") or re.split("::| > | / ", case.id)[-1]
        return cls(case, tuple(words(name)), None, outline.row(name.replace(" ", "_")))


class Successors:
    """Pairs the baseline with a run of the delivered tree."""

    def __init__(self, files: EditedFiles, baseline: SuiteRun, delivered: SuiteRun) -> None:
        self._files = files
        self._now = {case.id: case for case in delivered.cases}
        self._before, self._after = (_by_group(run.cases) for run in (baseline, delivered))
        known = {case.id for case in baseline.cases}
        self._fresh = [case for case in delivered.cases if case.id not in known]
        self._moved: dict[str, list[CaseResult]] = defaultdict(list)
        for case in self._fresh:
            self._moved[_local(case)].append(case)
        self._staying: dict[str, list[CaseResult]] = defaultdict(list)
        for case in baseline.cases:
            if case.id in self._now:
                self._staying[case.file].append(case)
        self._common: dict[tuple[str, str], frozenset[str]] = {}

    def of(self, case: CaseResult) -> list[CaseResult]:
        """Return the test of that id, and whatever else may have taken its place."""
        before, after = self._before[case.group], self._after.get(case.group, [])
        if case.id in self._now:
            # Where rows go by number, one that comes or goes renumbers the others.
            others = after if len(before) != len(after) else ()
            alike = (row for row in others if _shape(row) == _shape(case) and row.id != case.id)
            return [self._now[case.id], *alike]
        if moved := self._moved.get(_local(case)):
            return moved
        rows = [row for row in before if row.id != row.group]
        if 1 < len(rows) <= len(after) and not any(row.id in self._now for row in rows):
            return after  # The whole table names its rows in another way.
        return list(self._resembling(_Traits.of(case, self._files.old(case.file))))

    def _resembling(self, old: _Traits) -> Iterator[CaseResult]:
        inputs = old.definition.inputs if old.definition else frozenset()
        values = self._distinctive(old.case, inputs or old.literals)
        title = set() if old.definition else self._distinctive(old.case, old.title)
        for new, offered in self._offers:
            if new.case.file != old.case.file or (new.definition and not old.definition):
                # Far from its file or its table, it must bring along all that it tried.
                marks = values or title
                if marks <= offered and any(len(mark) >= _DISTINCT_LENGTH for mark in marks):
                    yield new.case
            # Of a row's values some are expected ones, and may change. Of inputs, most must stay.
            elif (
                _share(values, offered) > 0.5
                or (not inputs and max(_share(values, offered), _share(title, offered)) >= 0.5)
                or _is_renamed(old, new)
            ):
                yield new.case

    @cached_property
    def _offers(self) -> list[tuple[_Traits, set[str]]]:
        """Each new test, with all the words and values by which it may be known."""
        traits = (_Traits.of(case, self._files.new(case.file)) for case in self._fresh)
        return [(t, {*t.title, *t.literals, *self._literals_of(t.case)}) for t in traits]

    def _literals_of(self, case: CaseResult) -> Collection[str]:
        """Several tests may have been folded into a new table."""
        found = None if case.group in self._before else self._files.new(case.file).find(case)
        return found.literals if found else ()

    def _distinctive(self, case: CaseResult, marks: Collection[str]) -> set[str]:
        """Leave out what the tests that stay have too, unless that is all."""
        has_rows = len(self._before[case.group]) > 1
        key = (case.file, case.group if has_rows else "")
        if key not in self._common:
            others = (c for c in self._staying[case.file] if not has_rows or c.group == case.group)
            traits = (_Traits.of(c, self._files.old(c.file)) for c in others)
            rows = (t for t in traits if not (has_rows and t.definition))
            self._common[key] = frozenset(m for t in rows for m in (*t.title, *t.literals))
        return set(marks) - self._common[key] or set(marks)


def _is_renamed(old: _Traits, new: _Traits) -> bool:
    if old.definition and new.definition:
        one, other = set(old.title), set(new.title)
        if len(one & other) > len(one | other) / 2:
            return True
        # With no value to know it by, a test is known by its code.
        one, other = (set(words(each.code)) for each in (old.definition, new.definition))
        return not old.literals and len(one & other) > len(one | other) / 2
    pairs = zip(old.title, new.title, strict=False)
    same_length = len(old.title) == len(new.title)
    differing = sum(one != other for one, other in pairs)
    return same_length and (differing == 0 < len(old.title) or differing == 1 < len(old.title) - 1)


def _share(marks: set[str], offered: set[str]) -> float:
    return len(marks & offered) / len(marks) if marks else 0


def _local(case: CaseResult) -> str:
    return case.id.partition("::")[2] or case.id


def _shape(case: CaseResult) -> str:
    return re.sub(r"\d+", "0", case.id)


def _by_group(cases: Iterable[CaseResult]) -> dict[str, list[CaseResult]]:
    groups: dict[str, list[CaseResult]] = {}
    for case in cases:
        groups.setdefault(case.group, []).append(case)
    return groups
