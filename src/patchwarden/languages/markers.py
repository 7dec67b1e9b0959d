"""Coverage by markers: a copy of a file in which chosen statements record that they ran.

Each marker has a slot, and sets that byte of the file `places.MARKS`. Being plain source, markers
need nothing installed, and survive compilers, bundlers, a runner's sandbox and subprocesses.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from string import Template
from typing import TYPE_CHECKING, NamedTuple

from patchwarden.languages.places import MARKS
from patchwarden.languages.syntax import Grammar, ParseLimit

if TYPE_CHECKING:
    from tree_sitter import Node

# A line of mere brackets runs nothing.
_CODE = re.compile(rb"[^\s()\[\]{},;:\\][^\n]*")


@dataclass(frozen=True)
class Markers:
    """How one language is marked.

    Its queries capture each piece of code that runs as one, under a name from `forms`; `@skip`,
    which never runs or is not worth listing; each `@clause`, whose heading counts as run when its
    first statement has; and the `@preamble` that must stay at the top of a file. Where no code
    runs at the top level, `@loaded` is a form that records the file's first slot.

    In the texts, `$name` is the function that records a slot, `$slot` the slot, `$count` the
    number of slots, `$marks` their file, and `$indent` what stands before the code on its line.
    """

    grammars: Mapping[str, Sequence[Grammar]]
    """By suffix, those to try in turn."""
    forms: Mapping[str, tuple[str, str]]
    """By capture, what goes before the code and what after it."""
    head: str = ""
    """Goes after the preamble. With `tail` it defines `$name`, and records `$slot` on loading."""
    tail: str = ""
    declarations: tuple[str, ...] = ()
    """How the names of files end that hold only types."""


@dataclass(frozen=True)
class MarkedFile:
    """A file with its markers."""

    content: bytes
    slots: range
    """The first tells that the file was loaded."""
    lines: Mapping[int, frozenset[int]]
    """For each chosen line that can run, the slots of the code on it."""


class _Span(NamedTuple):
    start: int
    end: int
    capture: str


def mark(
    markers: Markers, suffix: str, content: bytes, lines: Collection[int], first: int
) -> MarkedFile | None:
    """Mark the code on some lines, with slots from `first` on. None if it cannot be parsed."""
    if not (parsed := _parse(markers.grammars.get(suffix, ()), content)):
        return None
    root, spans = parsed
    starts = [0, *(found.end() for found in re.finditer(b"\n", content))]
    loaded = {span: first for span in spans if span.capture == "loaded"}
    slots: dict[_Span, int] = {}
    on_line: dict[int, set[int]] = {}
    for start, end, owner in _stretches([span for span in spans if span not in loaded]):
        for code in _CODE.finditer(content, start, end):
            if (line := bisect_right(starts, code.start())) in lines:
                slot = slots.setdefault(owner, first + 1 + len(slots))
                on_line.setdefault(line, set()).add(slot)

    def fill(text: str, slot: int, indent: bytes = b"") -> bytes:
        values = {"name": f"__patchwarden{first}__", "slot": slot, "marks": MARKS}
        values |= {"count": 1 + len(slots), "indent": indent.decode(errors="replace")}
        return Template(text).substitute(values).encode()

    # Where several meet, inner code is closed first, and outer code is opened first.
    inserts = [(_after_preamble(root, spans), 1, 0, fill(markers.head, first))]
    for span, slot in (slots | loaded).items():
        before, after = markers.forms[span.capture]
        line_start = starts[bisect_right(starts, span.start) - 1]
        indent = content[line_start : span.start] if "$indent" in before else b""
        inserts.append((span.start, 2, -span.end, fill(before, slot, indent)))
        inserts.append((span.end, 0, -span.start, after.encode()))
    pieces, position = [], 0
    for place, *_, text in sorted(inserts):
        pieces += [content[position:place], text]
        position = place
    return MarkedFile(
        b"".join([*pieces, content[position:], fill(markers.tail, first)]),
        range(first, first + 1 + len(slots)),
        {line: frozenset(found) for line, found in sorted(on_line.items())},
    )


def _parse(grammars: Sequence[Grammar], content: bytes) -> tuple["Node", list[_Span]] | None:
    """Return the tree, and what was captured: outer before inner, and `@skip` before its equals."""
    for grammar in grammars:
        try:
            root, matches = grammar.parse(content)
        except ParseLimit:
            return None
        if not root.has_error:
            spans = {
                _Span(node.start_byte, node.end_byte, capture)
                for found in matches
                for capture, nodes in found.items()
                for node in nodes
                if not capture.startswith("_")
            }
            return root, sorted(spans, key=lambda s: (s.start, -s.end, s.capture != "skip"))
    return None


def _after_preamble(root: "Node", spans: Sequence[_Span]) -> int:
    preamble = {span.start for span in spans if span.capture == "preamble"}
    place = root.start_byte
    for child in root.named_children:
        if child.start_byte in preamble:
            place = child.end_byte
        elif not child.is_extra:
            break
    return place


def _stretches(spans: Sequence[_Span]) -> Iterator[tuple[int, int, _Span]]:
    """Cut the text into stretches, each with the innermost code that it belongs to."""
    live, skipped_to = [], 0
    for span in spans:
        if span.capture != "preamble" and span.start >= skipped_to:
            live.append(span)
            skipped_to = span.end if span.capture == "skip" else skipped_to
    code = [span for span in live if span.capture not in ("skip", "clause")]

    def owner(span: _Span) -> _Span | None:
        if span.capture != "clause":
            return None if span.capture == "skip" else span
        index = bisect_left(code, span.start, key=lambda each: each.start)
        return next((each for each in code[index : index + 1] if each.start < span.end), None)

    last = max((span.end for span in live), default=0)
    around: list[_Span] = []
    position = 0
    for span in [*live, _Span(last, last, "skip")]:
        while around:
            end = min(around[-1].end, span.start)
            if found := owner(around[-1]):
                yield position, end, found
            position = end
            if around[-1].end > span.start:
                break
            around.pop()
        around.append(span)
        position = span.start
