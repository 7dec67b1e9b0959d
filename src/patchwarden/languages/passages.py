"""Cutting code into passages to show: a function, a test, or some of the lines between.

Like Git's hunk headers, this goes by how a line begins and how it is indented. That serves every
language at little cost, and a mistake only moves where an excerpt ends. No verdict rests on it.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

_MOST_LINES, _LONGEST_LINE, _DEEPEST = 60, 200, 20
_NOT_NAMES = "if|for|while|switch|catch|return|else|with|new|await|throw|function|func|go|match"
_OPENINGS = (
    # it("adds", ...), t.Run("adds", ...), it "adds" do
    r"(?:it|test|describe|context|suite|specify|s?t\.(?:test|Run))(?:\.\w+)*[( ]"
    r"""(?:"(.+?)"|'(.+?)'|`(.+?)`)""",
    # def add, export class Sum, func (s *Sum) Add, pub fn add
    r"(?:[a-z]+(?:\(\w+\))? ){0,4}(?:def|class|func|function\*?|fn|fun|sub|struct|enum|interface"
    r"|trait|impl|module|type) (?:\([^)]*\) |self\.)?([\w$]+)",
    # const add = (a) =>, Sum.prototype.add = function, add: function
    r"(?:[a-z]+ ){0,3}(?:[\w$]+\.)*([\w$]+) ?[:=] ?(?:[\w$.]+ = )*(?:async )?"
    r"(?:function\b|(?:\([^)]*\).*|[\w$]+ )=>)",
    # add(a) {, static int add(int a) {, and in C with the brace on the next line
    rf"(?!(?:{_NOT_NAMES})\b)(?:[\w<>\[\],:*&]+ ){{0,5}}[*#]?([\w$]+)(?:<[^()]*>)?"
    r"""\((?:[^;()"'`]|\(\))*\)[^;=()]*\{$""",
)
_OPENING = re.compile("|".join(_OPENINGS))
_GOES_ON = re.compile(r"[)\]}{]|end\b")
_COMMENT = re.compile(r"#(?!\w+\()|//|/?\*")
_LONG_QUOTE = re.compile("\"\"\"|'''|`")
_SHORT_STRING = re.compile(r""""[^"\n]+"(?!")|'[^'\n]+'(?!')""")


class Passage(NamedTuple):
    """Some lines of a file, counted from 0."""

    lines: range
    names: tuple[str, ...] = ()
    """Of the definitions that hold it, from the outermost."""
    opens: bool = False
    """Whether the last of those begins here."""

    @property
    def name(self) -> str:
        return self.names[-1] if self.names else ""


@dataclass
class _Definition:
    name: str
    indent: int
    start: int
    stop: int
    inner: list["_Definition"] = field(default_factory=list)


def passages(lines: Sequence[str]) -> Iterator[Passage]:
    """Cover a file with passages. A definition is one, unless it is long or holds several."""
    for whole, names, opens in _split(_whole_file(lines), ()):
        filled = [number for number in whole if lines[number].strip()]
        for start in range(filled[0], filled[-1] + 1, _MOST_LINES) if filled else ():
            stop = min(start + _MOST_LINES, filled[-1] + 1)
            yield Passage(range(start, stop), names, opens and start == filled[0])


def _split(outer: _Definition, names: tuple[str, ...]) -> Iterator[Passage]:
    position = outer.start
    is_one = names and len(outer.inner) < 2 and outer.stop - outer.start <= _MOST_LINES
    for each in () if is_one else outer.inner:
        yield Passage(range(position, each.start), names, position == outer.start)
        yield from _split(each, (*names, each.name))
        position = each.stop
    yield Passage(range(position, outer.stop), names, position == outer.start)


def _whole_file(lines: Sequence[str]) -> _Definition:
    """A definition ends before the next line that is no deeper, and does not just close it."""
    around = [_Definition("", -1, 0, len(lines))]
    for number, indent, text, start in _statements(lines):
        while indent + bool(_GOES_ON.match(text)) <= around[-1].indent:
            around.pop().stop = start
        if text and len(around) < _DEEPEST:
            has_brace = number + 1 < len(lines) and lines[number + 1].strip() == "{"
            if opening := _OPENING.match(text + " {" * has_brace):
                new = _Definition(opening[opening.lastindex or 0], indent, start, len(lines))
                around[-1].inner.append(new)
                around.append(new)
    return around[0]


def _statements(lines: Sequence[str]) -> Iterator[tuple[int, int, str, int]]:
    """Yield each line of code: its number, depth and text, and where its introduction starts.

    That is the comments and decorators just above it. The inside of a long string is passed over.
    """
    quote, start, decorator = "", None, None
    for number, line in enumerate(lines):
        text, was_quoted = line.strip()[:_LONGEST_LINE], bool(quote)
        indent = len(line) - len(line.lstrip())
        is_comment = not quote and _COMMENT.match(text)
        if not is_comment and _LONG_QUOTE.search(line):
            for mark in _LONG_QUOTE.findall(line if quote else _SHORT_STRING.sub("", line)):
                quote = "" if mark == quote else quote or mark
        in_decorator = decorator is not None and (indent > decorator or _GOES_ON.match(text))
        if was_quoted or in_decorator:
            continue
        if is_comment or text.startswith("@"):
            start, decorator = number if start is None else start, None if is_comment else indent
            continue
        if text:
            yield number, indent, text, number if start is None else start
        start = decorator = None
