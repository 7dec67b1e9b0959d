"""A test file in JavaScript, TypeScript, Go or another language, before and after."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from patchwarden.languages.source import SourceFile
from patchwarden.verifier.existing.align import align
from patchwarden.verifier.existing.harm import EXCLUSION_LIST, Harm
from patchwarden.verifier.existing.outline import Element, Group, Unit, outline, rows, statements
from patchwarden.verifier.existing.token_statement import (
    declared_by,
    disturbs,
    imports_of,
    is_suite,
    name_of,
    skips,
    unskipped,
)

_OPENS_BLOCK = {"func", "fn", "fun", "for", "if", "class", "mod", "object", "function"}
_ITERATED = re.compile(
    r"(?:\b(?:of|range|each|entries) (?:\( )?(\w+))|\b(\w+) \. (?:forEach|map)\b"
)


class _Place(NamedTuple):
    name: str = ""
    """The test or suite that holds it."""
    in_test: bool = False


def compare_tokens(old: SourceFile, new: SourceFile) -> Iterator[Harm]:
    """Yield how a test file in another language checks less than it did."""
    yield from _FileChange(old).block(outline(old.tokens), outline(new.tokens), _Place())


class _FileChange:
    def __init__(self, old: SourceFile) -> None:
        spelling = " ".join(token.text for token in old.tokens if token.kind != "string")
        self._tables = {first or second for first, second in _ITERATED.findall(spelling)}

    def block(
        self, old: Sequence[Element], new: Sequence[Element], place: _Place
    ) -> Iterator[Harm]:
        before, after = statements(old), statements(new)
        used = _used_names(before)
        yield from self._imports(before, after, used, place)
        before, after = ([u for u in units if not imports_of(u)] for units in (before, after))
        remaining = {unit.heading for unit in after}
        before = [unit if unit.heading in remaining else unskipped(unit) for unit in before]
        places = list(align(before, after, lambda u: u.meaning, lambda u: u.heading))
        for unit, index in zip(before, places, strict=True):
            inner = _inside(place, unit)
            if index is None:
                is_named = inner.name != place.name
                how = "is removed, renamed or skipped" if is_named else "has a statement altered"
                yield Harm(inner.name, how)
            else:
                yield from self._unit(unit, after[index], inner)
        kept = {index for index in places if index is not None}
        last = max(kept, default=-1)
        for index, unit in enumerate(after):
            is_appended = place.in_test and index > last
            if index not in kept and (skips(unit) if is_appended else disturbs(unit, used)):
                how = "gains a statement that can skip or change what it checks"
                yield Harm(place.name, how, unit.line)

    def _imports(
        self, before: list[Unit], after: list[Unit], used: set[str], place: _Place
    ) -> Iterator[Harm]:
        old, new = ({pair for u in units for pair in imports_of(u)} for units in (before, after))
        for name, _ in sorted(old ^ new):
            if name in used:
                yield Harm(place.name, f"no longer takes `{name}` from where it did")

    def _unit(self, old: Unit, new: Unit, place: _Place) -> Iterator[Harm]:
        """Compare two units with the same heading, which differ only inside their brackets."""
        if old.meaning == new.meaning:
            return
        for index, (a, b) in enumerate(zip(old.items, new.items, strict=True)):
            if not (isinstance(a, Group) and isinstance(b, Group)):
                continue
            if a.value == b.value:
                continue
            if self._is_table(old, index):
                if not _gains_rows(a, b):
                    yield Harm(place.name, "has an existing row altered or removed", new.line)
            elif _is_block(old, index):
                yield from self.block(a.items, b.items, place)
            else:
                yield from self._arguments(old, a, b, place)

    def _arguments(self, call: Unit, old: Group, new: Group, place: _Place) -> Iterator[Harm]:
        before, after = rows(old.items), rows(new.items)
        # What an assertion is given, even a function, is what it checks.
        is_assertion = call.words[0] in ("expect", "assert") or call.words[1:2] == ["expect"]
        if is_assertion or [u.heading for u in before] != [u.heading for u in after]:
            yield Harm(place.name, "has a statement altered", new.line)
            return
        for a, b in zip(before, after, strict=True):
            yield from self._unit(a, b, place)

    def _is_table(self, unit: Unit, index: int) -> bool:
        words = unit.words
        before, after = words[index - 1] if index else "", words[index + 1 : index + 3]
        if before in ("each", "of") or (words[index] == "[" and after == [".", "forEach"]):
            return True
        if words[index] == "{" and "range" in words[:index] and index == len(words) - 2:
            return True
        names = declared_by(unit)
        is_value = words[index] != "(" and index == len(words) - 1 and "=>" not in words
        return is_value and any(n in self._tables and not EXCLUSION_LIST.search(n) for n in names)


def _gains_rows(old: Group, new: Group) -> bool:
    before, after = (rows(group.items) for group in (old, new))
    if old.text == "(" and len(before) == len(after) == 1:
        a, b = before[0].items[0], after[0].items[0]
        same = before[0].heading == after[0].heading
        return same and isinstance(a, Group) and isinstance(b, Group) and _gains_rows(a, b)
    return not Counter(row.meaning for row in before) - Counter(row.meaning for row in after)


def _is_block(unit: Unit, index: int) -> bool:
    words = unit.words
    return words[index] == "{" and (
        (index > 0 and words[index - 1] in ("(", "=>")) or bool(_OPENS_BLOCK & {*words[:index]})
    )


def _inside(place: _Place, unit: Unit) -> _Place:
    name = name_of(unit)
    if not name:
        return place
    return _Place(f"{place.name}::{name}" if place.name else name, in_test=not is_suite(unit))


def _used_names(units: list[Unit]) -> set[str]:
    """Return the names that statements take from their own scope or an outer one."""
    used: set[str] = set()
    for unit in units:
        if imports_of(unit):
            continue
        tokens = unit.tokens
        pairs = list(zip(["", *(token.text for token in tokens)], tokens, strict=False))
        names = {token.text for before, token in pairs if token.kind == "name" and before != "."}
        local = {token.text for before, token in pairs if before in ("const", "let", "var")}
        used |= (names - local) | declared_by(unit)
    return used
