"""The tests and helpers of a file: where each lies, what it tries, and which checks can fail.

Whether an edited test still holds is found by running it. This is the little that no run shows.
"""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from patchwarden.languages.syntax import Grammar, ParseLimit
from patchwarden.languages.table import language_of, syntax_of
from patchwarden.records.suite import CaseResult

if TYPE_CHECKING:
    from tree_sitter import Node

_ASSERTS = re.compile(r"(?i)assert|expect|should|^require[.]|raises|warns|equals?$|throws$|^ok$")
_MAY_CHECK = re.compile(r"(?i)check|verify|must|ensure|fail|^test")
_QUOTED = re.compile(r"""\w*("{3}|'{3}|["'`])(.*)\1""", re.S)
_ESCAPED = re.compile(r"""\\(["'`\\])""")
_LAYOUT = re.compile(r"[\s,;()'\"]")
_CALLEE_BYTES = 80
_LONGEST_ROW = 64


@dataclass(frozen=True)
class Definition:
    """A test or a helper."""

    names: tuple[str, ...]
    """Those of the classes or suites around it, and then its own."""
    lines: range
    code: str
    """Its text without comments, layout or its name."""
    literals: tuple[str, ...]
    inputs: frozenset[str]
    """The literals that it passes to anything but a check."""
    live: frozenset[str]
    """Its checks that can fail."""
    dead: frozenset[str]
    """Its checks that are never reached, or whose failure is swallowed."""
    weak: frozenset[str]
    """Its checks that almost any result passes."""
    asserts: bool
    """Whether a live check is plainly one, and not just a call that may hold some."""
    calls: frozenset[str]
    """The names of what it calls and reaches, less the plain checks."""
    is_test: bool

    def is_emptied_in(self, new: "Definition") -> bool:
        """Say whether a later version has lost or switched off what could make this one fail."""
        if self.live:
            only_set_up = self.asserts and not new.asserts and new.live <= self.live
            return not new.live or only_set_up or bool(self.live & (new.dead - new.live))
        # What is dead for all we can read may have run, and any call can fail by raising.
        lost = (self.dead and not new.dead) or (self.calls and not new.calls)
        return self.is_test and not new.live and bool(lost)


class Outline:
    """One version of a file. It is empty if its language has no query, or it cannot be parsed."""

    def __init__(self, path: str, content: bytes) -> None:
        self._content = content
        self._matches = _parse(path, content)
        self._nodes: dict[str, list[Node]] = defaultdict(list)
        for found in self._matches:
            for capture, nodes in found.items():
                self._nodes[capture] += nodes
        for capture, nodes in self._nodes.items():
            self._nodes[capture] = sorted(set(nodes), key=_start)

    @cached_property
    def definitions(self) -> dict[tuple[str, ...], Definition]:
        """By their names. Of several with the same, all but the last get a number too."""
        found, later = {}, Counter[tuple[str, ...]]()
        for each in map(self._definition, reversed(self._nodes["definition"])):
            found[(*each.names, str(later[each.names])) if later[each.names] else each.names] = each
            later[each.names] += 1
        return found

    @cached_property
    def literals(self) -> tuple[str, ...]:
        return tuple(map(self._value, self._nodes["literal"]))

    def find(self, case: CaseResult) -> Definition | None:
        """Return the definition of a test, unless its name is made as it runs."""
        starts = (end.end() for end in re.finditer("::| > | / ", case.id))
        names = {case.id[start:] for start in starts} | {case.group.rpartition("::")[2]}
        named = (each for name in names for each in self._by_name.get(name, ()))
        return max(named, key=lambda each: _fit(each, case), default=None)

    def around(self, line: int) -> list[str]:
        """Name the definitions that hold a line, from the outermost."""
        nodes = self._nodes["definition"]
        holding = (n for n in nodes if n.start_point.row < line <= n.end_point.row + 1)
        return [self._value(self._names[node]) for node in holding]

    def row(self, name: str) -> frozenset[str]:
        """Return the other literals in the row or the call that gives a subtest this name."""
        node = self._by_value.get(name)
        while node and len(inside := self._within("literal", node)) < 2:
            node = node.parent
        values = map(self._value, inside if node and len(inside) <= _LONGEST_ROW else ())
        return frozenset(value for value in values if _plain(value) != name)

    def has(self, value: str) -> bool:
        return _plain(value) in self._by_value

    def values(self, definition: Definition) -> list[str]:
        """Return a definition's literals, and those of the file's tables that it names."""
        tables = (rows for name, rows in self._tables if name in definition.code)
        return [*definition.literals, *(value for rows in tables for value in rows)]

    @cached_property
    def _tables(self) -> list[tuple[str, list[str]]]:
        found = ((f["variable"][0], f["table"][0]) for f in self._matches if "table" in f)
        return [(self._value(n), [*map(self._value, self._within("literal", t))]) for n, t in found]

    @cached_property
    def _by_name(self) -> dict[str, list[Definition]]:
        found = defaultdict(list)
        for each in self.definitions.values():
            found[each.names[-1]].append(each)
        return found

    @cached_property
    def _by_value(self) -> dict[str, "Node"]:
        return {_plain(self._value(node)): node for node in self._nodes["literal"]}

    @cached_property
    def _names(self) -> dict["Node", "Node"]:
        named = (found for found in self._matches if "name" in found)
        return {(found.get("definition") or found["suite"])[0]: found["name"][0] for found in named}

    @cached_property
    def _decorated(self) -> set["Node"]:
        return set(self._nodes["decorated"])

    @cached_property
    def _calls(self) -> dict["Node", "Node"]:
        """The arguments of each call, other than those that define tests."""
        calls = ((f["call"][0], f["arguments"][0]) for f in self._matches if "call" in f)
        return {call: arguments for call, arguments in calls if call not in self._names}

    @cached_property
    def _callees(self) -> dict["Node", str]:
        return {call: self._callee(call) for call in self._calls}

    @cached_property
    def _asserts(self) -> set["Node"]:
        named = (call for call, name in self._callees.items() if _ASSERTS.search(name))
        return {*self._nodes["check"], *named}

    @cached_property
    def _checks(self) -> list["Node"]:
        """What asserts: by its form, by its name, or as a helper of this file that does."""
        callees = self._callees
        checks = {*self._asserts, *self._nodes["handed"]}
        checks |= {call for call, name in callees.items() if _MAY_CHECK.search(name)}
        direct = sorted(checks, key=_start)
        helpers = {
            self._value(self._names[node])
            for node in self._nodes["definition"]
            if _between(direct, *node.byte_range)
        }
        checks |= {call for call, name in callees.items() if _last(name) in helpers}
        return sorted(checks - self._names.keys(), key=_start)

    @cached_property
    def _dead(self) -> set["Node"]:
        """The checks and calls that cannot make a test fail."""
        nodes = sorted({*self._checks, *self._calls}, key=_start)
        return {node for span in self._dead_spans() for node in _between(nodes, *span)}

    @cached_property
    def _weak(self) -> set["Node"]:
        return {c for node in self._nodes["weak"] for c in _between(self._checks, *node.byte_range)}

    def _dead_spans(self) -> Iterator[tuple[int, int]]:
        yield from (node.byte_range for node in self._nodes["muted"])
        for found in self._matches:
            if "handler" in found and not _between(self._checks, *found["handler"][0].byte_range):
                yield found["guarded"][0].byte_range
        asserts = sorted(self._asserts, key=_start)
        for way_out, left in (("return", "function"), ("jump", "loop")):
            scopes = set(self._nodes[left])
            for node in self._nodes[way_out]:
                yield node.end_byte, (node.parent or node).end_byte
                # One that comes before every check can skip them all, whatever its condition.
                scope = next((outer for outer in _around(node) if outer in scopes), node)
                if not _between(asserts, scope.start_byte, node.end_byte):
                    yield node.end_byte, scope.end_byte

    def _definition(self, node: "Node") -> Definition:
        around = [outer for outer in _around(node) if outer in self._names]
        name = self._names[node]
        whole = node.parent if node.parent and node.parent in self._decorated else node
        parts = [*self._attributes_of(node), whole]
        literals = [
            each for part in parts for each in self._within("literal", part) if each != name
        ]
        checks = _between(self._checks, *node.byte_range)
        calls = [call for call in self._within("call", node) if call in self._calls]
        passed = {self._calls[call] for call in calls} - {self._calls.get(c) for c in checks}
        reached = [call for call in calls if call not in self._dead and call not in self._asserts]
        return Definition(
            names=tuple(self._value(self._names[each]) for each in (*reversed(around), node)),
            lines=range(parts[0].start_point.row + 1, whole.end_point.row + 2),
            code="".join(map(self._code, parts[:-1])) + self._code(whole, name),
            literals=tuple(map(self._value, literals)),
            inputs=frozenset(self._value(v) for v in literals if self._receiver(v) in passed),
            live=frozenset(self._code(check) for check in checks if check not in self._dead),
            dead=frozenset(self._code(check) for check in checks if check in self._dead),
            weak=frozenset(self._code(check) for check in checks if check in self._weak),
            asserts=any(check in self._asserts and check not in self._dead for check in checks),
            calls=frozenset(_last(self._callees[call]) for call in reached),
            is_test=self._is_test(node),
        )

    def _attributes_of(self, node: "Node") -> list["Node"]:
        """Return each `@attribute` that stands before a definition, and not inside it."""
        found: list[Node] = []
        while (before := node.prev_named_sibling) and before in self._within("attribute", before):
            found.append(node := before)
        return found[::-1]

    def _is_test(self, node: "Node") -> bool:
        """By its form, by its name, or as the query has `@marked` it for an annotation."""
        named = self._value(self._names[node]).lower().startswith("test")
        return named or node.type == "call_expression" or node in self._nodes["marked"]

    def _receiver(self, literal: "Node") -> "Node | None":
        """Return the nearest list of arguments that holds a literal."""
        holders = (n for n in _around(literal) if n.parent and self._calls.get(n.parent) == n)
        return next(holders, None)

    def _callee(self, call: "Node") -> str:
        text = self._content[call.start_byte : self._calls[call].start_byte]
        # Of a chain of calls, only its two ends say what it is.
        ends = {text[:_CALLEE_BYTES].partition(b"(")[0], text[-_CALLEE_BYTES:].rpartition(b")")[2]}
        return b"".join(sorted(ends, key=text.find)).decode(errors="replace")

    def _code(self, node: "Node", *without: "Node") -> str:
        pieces, position = [], node.start_byte
        for gap in sorted((*self._within("comment", node), *without), key=_start):
            pieces.append(self._content[position : gap.start_byte])
            position = gap.end_byte
        pieces.append(self._content[position : node.end_byte])
        return _LAYOUT.sub("", b"".join(pieces).decode(errors="replace"))

    def _value(self, node: "Node") -> str:
        text = self._content[slice(*node.byte_range)].decode(errors="replace")
        return _ESCAPED.sub(r"\1", quoted[2]) if (quoted := _QUOTED.fullmatch(text)) else text

    def _within(self, capture: str, node: "Node") -> Sequence["Node"]:
        return _between(self._nodes[capture], *node.byte_range)


def _parse(path: str, content: bytes) -> list[dict[str, list["Node"]]]:
    grammar, query = syntax_of(path), language_of(path).outline
    try:
        if query and isinstance(grammar, Grammar):
            return replace(grammar, query=query).parse(content)[1]
    except ParseLimit:
        pass  # The rule `unreadable-code` has said so.
    return []


def _fit(definition: Definition, case: CaseResult) -> tuple[bool, int]:
    return all(name in case.id for name in definition.names), len("".join(definition.names))


def _last(callee: str) -> str:
    return callee.rpartition(".")[2].rpartition("::")[2]


def _plain(name: str) -> str:
    return name.replace(" ", "_")


def _start(node: "Node") -> int:
    return node.start_byte


def _around(node: "Node") -> Iterator["Node"]:
    while parent := node.parent:
        yield (node := parent)


def _between(nodes: Sequence["Node"], start: int, end: int) -> Sequence["Node"]:
    return nodes[bisect_left(nodes, start, key=_start) : bisect_left(nodes, end, key=_start)]
