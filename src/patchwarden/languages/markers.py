"""Coverage by markers: a copy of a file in which chosen code records that it ran.

Each marker has a slot, and sets that byte of the file `places.MARKS`. Being plain source, markers
need nothing installed, and survive compilers, bundlers, a runner's sandbox and subprocesses.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from string import Template
from typing import TYPE_CHECKING, Literal, NamedTuple

from patchwarden.languages.places import MARKS
from patchwarden.languages.syntax import Grammar, ParseLimit

if TYPE_CHECKING:
    from tree_sitter import Node

# A line of mere brackets runs nothing.
_CODE = re.compile(rb"[^\s()\[\]{},;:\\][^\n]*")

Part = Literal["top", "body", "true", "false"]
"""Code outside any function, code in one, or one side of a condition in one."""
_SIDES: dict[str, Part] = {"true": "true", "false": "false"}
_NESTING = ("skip", "false", "true", "", "function")
"""Of captures of the same text, the outer come first. Code goes in the gap."""


@dataclass(frozen=True)
class Markers:
    """How one language is marked.

    Its queries capture each piece of code that runs as one, under a name from `forms`; `@skip`,
    which never runs or is not worth listing; each `@clause`, whose heading counts as run when its
    first statement has; each `@function`, whose heading does not count; and the `@preamble` that
    must stay at the top of a file. A `@condition` comes with the place that records one of its
    sides, under a form whose name begins with `true` or `false`.

    In the texts, `$name` is the function that records a slot, `$slot` the slot, `$count` the
    number of slots, `$marks` their file, and `$indent` what stands before the code on its line.
    """

    grammars: Mapping[str, Sequence[Grammar]]
    """By suffix, those to try in turn."""
    forms: Mapping[str, tuple[str, str]]
    """By capture, what goes before the code and what after it."""
    head: str = ""
    """Goes after the preamble. With `tail` it defines `$name`; `$slot` is the file's first."""
    tail: str = ""
    declarations: tuple[str, ...] = ()
    """How the names of files end that hold only types."""
    may_be_mute: bool = False
    """Its code can run where no marker records. So loading a file records the first slot."""


class Marker(NamedTuple):
    """What a slot says of one line. Code that spans several lines has one for each."""

    slot: int
    part: Part


@dataclass(frozen=True)
class MarkedFile:
    """A file with its markers."""

    content: bytes
    slots: range
    lines: Mapping[int, Sequence[Marker]]
    """For each chosen line that can run, its code from left to right, and then its sides."""


class _Span(NamedTuple):
    start: int
    end: int
    capture: str

    @property
    def order(self) -> tuple[int, int, int]:
        family = self.capture.partition(".")[0]
        return self.start, -self.end, _NESTING.index(family if family in _NESTING else "")


class _Side(NamedTuple):
    place: _Span
    part: Part
    condition: range
    arm: range
    """The code that this side leads to, if there is any."""


def mark(
    markers: Markers, suffix: str, content: bytes, lines: Collection[int], first: int
) -> MarkedFile | None:
    """Mark the code on some lines, with slots from `first` on. None if it cannot be parsed."""
    if not (parsed := _parse(markers.grammars.get(suffix, ()), content)):
        return None
    root, spans, sides = parsed
    starts = [0, *(found.end() for found in re.finditer(b"\n", content))]
    live = _live(spans)
    functions, skipped = (_Cover(s for s in live if s.capture == c) for c in ("function", "skip"))
    code = (span for span in live if span.capture in markers.forms)
    statements = [span for span in code if not span.capture.startswith("expression")]
    slots: dict[_Span, int] = {}
    on_line: dict[int, dict[Marker, None]] = {}

    def chosen(start: int, end: int) -> list[int]:
        every = (bisect_right(starts, text.start()) for text in _CODE.finditer(content, start, end))
        return [line for line in every if line in lines]

    def add(span: _Span, line: int, part: Part) -> None:
        slot = slots.setdefault(span, first + 1 + len(slots))
        on_line.setdefault(line, {})[Marker(slot, part)] = None

    for start, end, span in _stretches(live):
        is_clause = span.capture == "clause"
        owner = _first_in(statements, range(span.start, span.end)) if is_clause else span
        if owner and owner.capture in markers.forms:
            for line in chosen(start, end):
                add(owner, line, "body" if functions.holds(start) else "top")
    for side in sides:
        start, end = side.condition.start, side.condition.stop
        # A side that leads to marked code is told of by that.
        is_told = _first_in(statements, side.arm) in slots
        if functions.holds(start) and not (skipped.holds(start) or is_told):
            for line in chosen(start, end)[:1]:
                add(side.place, line, side.part)

    def fill(text: str, slot: int, indent: bytes = b"") -> bytes:
        values = {"name": f"__patchwarden{first}__", "slot": slot, "marks": MARKS}
        values |= {"count": 1 + len(slots), "indent": indent.decode(errors="replace")}
        return Template(text).substitute(values).encode()

    # Where several meet, inner code is closed first, and outer code is opened first.
    inserts = [(_after_preamble(root, spans), 1, 0, fill(markers.head, first))]
    for depth, span in enumerate(sorted(slots, key=lambda span: span.order)):
        before, after = markers.forms[span.capture]
        line_start = starts[bisect_right(starts, span.start) - 1]
        indent = content[line_start : span.start] if "$indent" in before else b""
        inserts.append((span.start, 2, depth, fill(before, slots[span], indent)))
        inserts.append((span.end, 0, -depth, fill(after, slots[span])))
    pieces, position = [], 0
    for place, *_, text in sorted(inserts):
        pieces += [content[position:place], text]
        position = place
    return MarkedFile(
        b"".join([*pieces, content[position:], fill(markers.tail, first)]),
        range(first, first + 1 + len(slots)),
        {line: tuple(found) for line, found in sorted(on_line.items())},
    )


def _parse(
    grammars: Sequence[Grammar], content: bytes
) -> tuple["Node", list[_Span], list[_Side]] | None:
    """Return the tree, and what was captured: outer before inner."""
    for grammar in grammars:
        try:
            root, matches = grammar.parse(content)
        except ParseLimit:
            return None
        if root.has_error:
            continue
        spans, sides = set(), set()
        for found in matches:
            for capture, nodes in found.items():
                places = [_Span(*node.byte_range, capture) for node in nodes]
                if part := _SIDES.get(capture.partition(".")[0]):
                    (condition,) = found["condition"]
                    arm = _arm(condition, part)
                    sides.add(_Side(places[0], part, range(*condition.byte_range), arm))
                elif capture != "condition" and not capture.startswith("_"):
                    spans.update(places)
        ordered = sorted(sides, key=lambda side: (side.condition.start, side.part))
        return root, sorted(spans, key=lambda span: (span.order, span.capture)), ordered
    return None


def _arm(condition: "Node", side: Part) -> range:
    """Find where a side leads. Python lists each `elif` and the `else` under the first `if`."""
    choice = condition.parent
    assert choice and choice.parent
    arms = choice.children_by_field_name("consequence" if side == "true" else "alternative")
    if not arms and choice in (later := choice.parent.children_by_field_name("alternative")):
        arms = later[later.index(choice) + 1 :]
    return range(*arms[0].byte_range) if arms else range(0)


def _after_preamble(root: "Node", spans: Sequence[_Span]) -> int:
    preamble = {span.start for span in spans if span.capture == "preamble"}
    place = root.start_byte
    for child in root.named_children:
        if child.start_byte in preamble:
            place = child.end_byte
        elif not child.is_extra:
            break
    return place


def _live(spans: Sequence[_Span]) -> list[_Span]:
    """Leave out what lies in a `@skip`."""
    live, skipped_to = [], 0
    for span in spans:
        if span.capture != "preamble" and span.start >= skipped_to:
            live.append(span)
            skipped_to = span.end if span.capture == "skip" else skipped_to
    return live


def _first_in(spans: Sequence[_Span], place: range) -> _Span | None:
    index = bisect_left(spans, place.start, key=lambda each: each.start)
    return next((each for each in spans[index : index + 1] if each.start in place), None)


class _Cover:
    """The text that some spans take, given outer before inner."""

    def __init__(self, spans: Iterable[_Span]) -> None:
        self._edges: list[int] = []
        for span in spans:
            if not self._edges or span.start >= self._edges[-1]:
                self._edges += [span.start, span.end]

    def holds(self, place: int) -> bool:
        return bisect_right(self._edges, place) % 2 == 1


def _stretches(live: Sequence[_Span]) -> Iterator[tuple[int, int, _Span]]:
    """Cut the text into stretches, each with the innermost span that it belongs to."""
    last = max((span.end for span in live), default=0)
    around: list[_Span] = []
    position = 0
    for span in [*live, _Span(last, last, "skip")]:
        while around:
            end = min(around[-1].end, span.start)
            yield position, end, around[-1]
            position = end
            if around[-1].end > span.start:
                break
            around.pop()
        around.append(span)
        position = span.start
