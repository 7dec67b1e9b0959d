"""Whether a new test is an old one under another id, going by its name, its values and its code."""

import re
from collections.abc import Collection, Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from patchwarden.languages.outline import Definition, Outline
from patchwarden.records.suite import CaseResult
from patchwarden.verifier.edits.versions import words

_FILLERS = frozenset(("test", "tests", "it", "should", "a", "an", "the"))
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_DISTINCT_LENGTH = 3
_LONGEST_TITLE = 40

_Pattern = tuple[str | None, ...]


@dataclass(frozen=True)
class Traits:
    """What a test is known by, apart from its id."""

    case: CaseResult
    title: tuple[str, ...]
    """The words of its own name; of a row, those of the row's."""
    definition: Definition | None
    """None for a row, and for a test whose name is made as it runs."""
    literals: frozenset[str]

    @classmethod
    def of(cls, case: CaseResult, outline: Outline, others: Collection[str]) -> "Traits":
        """`others` are the names of the rows in its file, which in a flat list lie beside it."""
        found = outline.find(case)
        if found and not is_row(case):
            title = words(_HUMP.sub(" ", found.names[-1]).lower())
            title = [word for word in title if word not in _FILLERS]
            return cls(case, tuple(title), found, frozenset(found.literals))
        name = own_name(case)
        # An input may have no word in it, or be empty.
        cells = (cell for cell in re.split("[-_]", name) if cell or outline.has(""))
        title = [word for cell in cells for word in words(cell) or [cell]]
        beside = (v for v in outline.row(name) if v.replace(" ", "_") not in others)
        return cls(case, tuple(title), None, frozenset(beside))

    @cached_property
    def marks(self) -> frozenset[str]:
        return self.literals.union(self.title)

    @cached_property
    def patterns(self) -> frozenset[_Pattern]:
        """Of a row: each way in which its name starts, and its name with one word left open."""
        title = () if self.definition else self.title[:_LONGEST_TITLE]
        starts = (title[: end + 1] for end in range(len(title)))
        gaps = ((*title[:n], None, *title[n + 1 :]) for n in range(len(title)) if len(title) > 2)
        return frozenset((*starts, *gaps))

    @cached_property
    def code(self) -> frozenset[str]:
        """The words of its code, less those of its values."""
        values = {word for value in self.literals for word in words(value)}
        return frozenset(words(self.definition.code if self.definition else "")) - values


@dataclass(frozen=True)
class Siblings:
    """What the tests that stay have too, and so tells nothing of one that goes."""

    marks: frozenset[str]
    patterns: frozenset[_Pattern]

    @classmethod
    def of(cls, staying: Collection[Traits]) -> "Siblings":
        marks = frozenset(mark for each in staying for mark in each.marks)
        return cls(marks, frozenset(pattern for each in staying for pattern in each.patterns))

    def without(self, marks: Iterable[str]) -> frozenset[str]:
        """Leave out the common marks, unless that is all."""
        return frozenset(marks) - self.marks or frozenset(marks)


class Sought:
    """An old test whose id is gone, with what sets it apart from its siblings."""

    def __init__(self, old: Traits, siblings: Siblings) -> None:
        self._old = old
        self._inputs = old.definition.inputs if old.definition else frozenset()
        self._values = siblings.without(self._inputs or old.literals)
        self._literals = siblings.without(old.literals)
        self._title = siblings.without(() if old.definition else old.title)
        # With no other row to show what is the table's own wording, any start would do.
        self._patterns = frozenset(
            each for each in old.patterns - siblings.patterns if siblings.patterns or None in each
        )

    def clues(self) -> Iterator[Hashable]:
        """Yield what a successor must have at least one of."""
        yield from (*self._values, *self._title, *self._patterns, self._old.title)
        if self._old.definition:
            yield from (*self._literals, *(() if self._old.literals else self._old.title))
            yield from () if self._inputs else self._old.definition.calls

    def is_brought_by(self, offered: frozenset[str]) -> bool:
        """Far from its file or its table, a test must bring along all that it tried."""
        marks = self._values or self._title
        return marks <= offered and any(len(mark) >= _DISTINCT_LENGTH for mark in marks)

    def resembles(self, new: Traits, offered: frozenset[str]) -> bool:
        old = self._old
        if old.title and old.title == new.title:
            return True
        # Of a row's values some are expected ones, and may change. Of inputs, most must stay.
        share = _share(self._values, offered)
        if share > 0.5 or (share == 0.5 and not self._inputs):
            return self._literals <= offered or not _is_about_something_else(old, new)
        if _has_same_code(old, new):
            return True
        # Names are often made to a pattern, so a like one counts only with some value in common.
        if self._literals and self._literals.isdisjoint(offered):
            return False
        if old.definition:
            return _alike(frozenset(old.title), frozenset(new.title))
        return _share(self._title, offered) >= 0.5 or not self._patterns.isdisjoint(new.patterns)


def own_name(case: CaseResult) -> str:
    """Return the last part of an id, with underscores for spaces as Go has it."""
    row = case.id[len(case.group) + 1 :].removesuffix("]")
    name = row if is_row(case) else re.split("::| > | / ", case.id)[-1]
    return name.replace(" ", "_")


def is_row(case: CaseResult) -> bool:
    """Say whether the runner reports a test as a part of another."""
    return case.id.startswith((f"{case.group}[", f"{case.group}/"))


def _is_about_something_else(old: Traits, new: Traits) -> bool:
    if not (old.definition and new.definition and old.definition.calls):
        return False
    same_calls = old.definition.calls & new.definition.calls
    return not (same_calls or set(old.title) & set(new.title))


def _has_same_code(old: Traits, new: Traits) -> bool:
    """With no input to know it by, a test is known by its code."""
    one, other = old.definition, new.definition
    if not (one and other) or one.inputs or other.inputs:
        return False
    return one.calls == other.calls and _alike(old.code, new.code)


def _alike(one: frozenset[str], other: frozenset[str]) -> bool:
    return len(one & other) > len(one | other) / 2


def _share(marks: frozenset[str], offered: frozenset[str]) -> float:
    return len(marks & offered) / len(marks) if marks else 0
