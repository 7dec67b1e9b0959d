"""Tokens, nested by their brackets and split into statements."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from patchwarden.languages.syntax import CLOSERS, OPENERS, Token

_MAX_DEPTH = 40
_CONTINUES = ("else", "catch", "finally", "from", "in", "of", "as", "instanceof")


@dataclass
class Group:
    """What a pair of brackets holds."""

    opener: Token
    items: list["Token | Group"] = field(default_factory=list)
    last_line: int = 0

    @property
    def text(self) -> str:
        return self.opener.text

    @property
    def line(self) -> int:
        return self.opener.line

    @cached_property
    def content(self) -> "Unit":
        return Unit(self.items)

    @cached_property
    def value(self) -> str:
        return f"{self.text} {self.content.meaning.removesuffix(' ,')} )"


Element = Token | Group


@dataclass(frozen=True)
class Unit:
    """A statement, an argument or a row."""

    items: Sequence[Element]

    @property
    def line(self) -> int:
        return self.items[0].line

    @cached_property
    def words(self) -> list[str]:
        """The text of each item. A group gives its opening bracket."""
        return [item.text for item in self.items]

    @cached_property
    def tokens(self) -> list[Token]:
        """Every token but closing brackets, at any depth."""
        tokens: list[Token] = []
        for item in self.items:
            tokens += [item.opener, *item.content.tokens] if isinstance(item, Group) else [item]
        return tokens

    @cached_property
    def meaning(self) -> str:
        """The text without layout, semicolons, trailing commas or the choice of quotes."""
        return " ".join(item.value for item in self.items if item.text != ";")

    @cached_property
    def title(self) -> str:
        """The string that the first titled call begins with, as in `it("title", ...)`."""
        for item in self.items:
            first = item.items[0] if isinstance(item, Group) and item.items else None
            if item.text == "(" and isinstance(first, Token) and first.kind == "string":
                return first.text[1:-1]
        return ""

    @cached_property
    def heading(self) -> str:
        """What identifies a unit whose brackets may gain content."""
        words = (item.text if isinstance(item, Group) else item.value for item in self.items)
        return " ".join([*words, self.title])


def outline(tokens: Sequence[Token]) -> list[Element]:
    """Nest tokens. Brackets that are too deep, or that close nothing, stay plain tokens."""
    top: list[Element] = []
    stack: list[Group] = []
    excess = 0
    for token in tokens:
        items = stack[-1].items if stack else top
        if token.text in OPENERS and len(stack) < _MAX_DEPTH:
            stack.append(Group(token))
            items.append(stack[-1])
        elif token.text in CLOSERS and stack and not excess:
            stack.pop().last_line = token.line
        else:
            excess = max(0, excess + (token.text in OPENERS) - (token.text in CLOSERS))
            items.append(token)
    return top


def statements(items: Sequence[Element]) -> list[Unit]:
    """Split at semicolons, and at line breaks where one statement can end and another begin."""
    parts: list[list[Element]] = [[]]
    for item in items:
        if item.text == ";" or (parts[-1] and _breaks(parts[-1][-1], item)):
            parts.append([])
        if item.text != ";":
            parts[-1].append(item)
    return [Unit(part) for part in parts if part]


def _breaks(before: Element, after: Element) -> bool:
    if isinstance(before, Group):
        ends, last_line = True, before.last_line
    else:
        ends, last_line = before.kind != "mark", before.line + before.text.count("\n")
    begins = isinstance(after, Token) and (after.kind != "mark" or after.text in ("@", "#"))
    return ends and begins and after.line > last_line and after.text not in _CONTINUES


def rows(items: Sequence[Element]) -> list[Unit]:
    """Split at commas."""
    parts: list[list[Element]] = [[]]
    for item in items:
        if item.text == ",":
            parts.append([])
        else:
            parts[-1].append(item)
    return [Unit(part) for part in parts if part]
