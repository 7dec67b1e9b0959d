"""Reading code that may be hostile: its tokens and its tree, under a time limit."""

import re
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple, Protocol

if TYPE_CHECKING:
    from tree_sitter import Language as TreeLanguage
    from tree_sitter import Node, Query

MAX_CODE_BYTES = 1024 * 1024
"""Larger code is not analysed, which keeps time and memory bounded."""
OPENERS, CLOSERS = ("(", "[", "{"), (")", "]", "}")
QUOTED = r""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?"""
"""A string in either kind of quotes. One that is left open ends with its line."""

# Processor time, so that a busy machine gives the same verdict. Honest code needs about a tenth.
_SECONDS, _SECONDS_PER_BYTE = 1.0, 10 / MAX_CODE_BYTES
_WORD = re.compile(
    r"(?P<number>\d[\w.]*)|(?P<name>[\w$]+)|(?P<mark>[=!]==?|=>|[<>:]=|&&|\|\||\?\.|\.\.\.|\S)"
)
_QUOTE, _STRING = re.compile(b"[\"']"), re.compile(QUOTED.encode(), re.S)
_Matches = list[dict[str, list["Node"]]]


class ParseLimit(Exception):
    """The code is too large to parse, or parsing it ran out of time."""


class Token(NamedTuple):
    """A word, a literal or a mark. Comments and white space are none."""

    kind: str
    """One of "name", "number", "string", "regex" and "mark"."""
    text: str
    line: int
    start: int

    @property
    def value(self) -> str:
        """The text, apart from the choice of quotes."""
        if self.kind != "string":
            return self.text
        return '"' + self.text[1:-1].replace("\\'", "'").replace('\\"', '"') + '"'


class Sign(NamedTuple):
    """Something notable in code."""

    line: int
    what: str
    """Words for a finding."""
    detail: str = ""
    """Tells one such sign from another. It is never shown."""

    @property
    def key(self) -> tuple[str, str]:
        return self.what, self.detail


@dataclass(frozen=True)
class Code:
    """What is read of a file, in the order of its text."""

    tokens: list[Token] = field(default_factory=list)


class Syntax(Protocol):
    """How one kind of file is read."""

    @property
    def doubt(self) -> str | None:
        """A pattern for files in which what reads as a comment or as layout may yet act."""

    def read(self, text: str) -> Code:
        """Read any text, valid or not, or raise `ParseLimit`."""


@dataclass(frozen=True)
class Grammar:
    """A syntax that tree-sitter parses."""

    function: str
    """As "module:name", what gives the grammar. It is imported on first use."""
    query: str
    """Captures `@comment`, `@string`, `@regex`, and each `@code` that a string holds between two
    marks, as in `${...}`."""
    doubt: str | None = None
    fallback: Syntax | None = None
    """Reads the text in which this grammar finds an error."""

    def read(self, text: str) -> Code:
        """Read any text, valid or not, or raise `ParseLimit`."""
        content = text.encode(errors="surrogateescape")
        root, matches = self.parse(content)
        if root.has_error and self.fallback:
            return self.fallback.read(text)
        pieces = _pieces(content, matches, root.has_error)
        tokens = tokens_of((kind, part.decode(errors="surrogateescape")) for kind, part in pieces)
        return Code(tokens)

    def parse(self, content: bytes) -> tuple["Node", _Matches]:
        """Return the tree and what the query captures in it, or raise `ParseLimit`."""
        from tree_sitter import Parser, QueryCursor

        if len(content) > MAX_CODE_BYTES:
            raise ParseLimit
        language, query = _load(self.function, self.query)
        end = time.thread_time() + _SECONDS + _SECONDS_PER_BYTE * len(content)

        def check_time(*_: object) -> bool:
            if time.thread_time() > end:
                raise ParseLimit
            return False

        try:
            # Progress is reported only for text that comes from a callback.
            tree = Parser(language).parse(
                lambda start, _: content[start : start + 4096], progress_callback=check_time
            )
        except SystemError as error:
            # The parser calls back again after a signal's handler has raised in a callback.
            cause: BaseException = error
            while cause.__cause__:
                cause = cause.__cause__
            raise cause from None
        matches = QueryCursor(query).matches(tree.root_node, progress_callback=check_time)
        return tree.root_node, [found for _, found in matches]


@cache
def _load(function: str, query: str) -> tuple["TreeLanguage", "Query"]:
    from tree_sitter import Language, Query

    language = Language(resolve_name(function)())
    return language, Query(language, query)


def _spans(matches: _Matches) -> Iterator[tuple[int, int, str]]:
    """Yield the bytes that each comment and literal takes. Code in a string cuts it in two."""
    holes = {node for found in matches for node in found.get("code", ())}
    for found in matches:
        for kind in found.keys() & {"comment", "string", "regex"}:
            (node,) = found[kind]
            start = node.start_byte
            for marks in (child.children for child in node.children if child in holes):
                yield start, marks[0].end_byte, kind
                start = marks[-1].start_byte
            yield start, node.end_byte, kind


def _pieces(content: bytes, matches: _Matches, has_error: bool) -> Iterator[tuple[str, bytes]]:
    position = 0
    for start, end, kind in [*sorted(_spans(matches)), (len(content), len(content), "code")]:
        # Near syntax that it does not know, a grammar misses strings, and sees comments in them.
        while has_error and (quote := _QUOTE.search(content, position, start)):
            yield "code", content[position : quote.start()]
            missed = _STRING.match(content, quote.start()) or quote
            yield "string", missed[0]
            position = missed.end()
        if position <= start:
            yield "code", content[position:start]
            yield kind if start < end else "code", content[start:end]
            position = end


def tokens_of(pieces: Iterable[tuple[str, str]]) -> list[Token]:
    """Return the tokens of a text that is cut into "code", "comment", "string" and "regex".

    Code is split alike in all languages, so that what a grammar cannot place is still seen.
    """
    tokens: list[Token] = []
    position, line = 0, 1
    for kind, piece in pieces:
        if kind == "code":
            for number, row in enumerate(piece.split("\n"), line):
                words = _WORD.finditer(row)
                tokens += (
                    Token(w.lastgroup or "", w[0], number, position + w.start()) for w in words
                )
                position += len(row) + 1
            position -= 1
        else:
            if kind != "comment":
                tokens.append(Token(kind, piece, line, position))
            position += len(piece)
        line += piece.count("\n")
    return tokens


def chains(tokens: Sequence[Token]) -> Iterator[tuple[str, int, int]]:
    """Yield each dotted name with its range of tokens. `a["b"]` and `a?.b` are both "a.b"."""
    index = 0
    while index < len(tokens):
        start, index = index, index + 1
        if tokens[start].kind != "name":
            continue
        # A name that follows a call, as in `f().b`, is given as ".b".
        parts = [""] if start and tokens[start - 1].text in (".", "?.") else []
        parts.append(tokens[start].text)
        while index + 1 < len(tokens):
            mark, part = tokens[index : index + 2]
            if mark.text in (".", "?.") and part.kind == "name":
                parts.append(part.text)
                index += 2
            elif mark.text == "[" and part.kind == "string" and text_at(tokens, index + 2) == "]":
                parts.append(part.text[1:-1])
                index += 3
            else:
                break
        yield ".".join(parts), start, index


def text_at(tokens: Sequence[Token], index: int) -> str:
    """Return a token's text, or nothing beyond either end."""
    return tokens[index].text if 0 <= index < len(tokens) else ""
