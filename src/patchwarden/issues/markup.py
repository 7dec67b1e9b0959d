"""Telling what a page of GitHub's Markdown shows from what it hides."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

Kind = Literal["prose", "code", "comment", "markup", "label"]
"""The last three are hidden. A label is an image's description, a title or a fence's options."""

_BLOCKS = MarkdownIt("commonmark", {"inline_definitions": True, "maxNesting": 100})
_BLOCKS.enable("table").disable("inline")
_BRACKETED = re.compile(r"\[([^\[\]]*+)\]")
_OPENER = re.compile(
    r"\\[!-/:-@\[-`{-~]|`+|<!--|<\?|<!\[CDATA\[|<![A-Za-z]"
    r"|<(?P<tag>[A-Za-z][\w-]*+)"
    r"(?P<attributes>(?:\s++[\w:.-]++(?:\s*+=\s*+(?:\"[^\"]*+\"|'[^']*+'|[^\s\"'=<>`]++))?)*+)\s*+/?>"
    r"|!\[(?P<alt>(?:[^\[\]]|\[[^\[\]]*+\])++)(?=\][(\[])"
    r"|\]\(\s*+(?:[^\s()]|\([^\s()]*+\))*+(?P<title>\s++(?:\"[^\"]*+\"|'[^']*+'|\([^()]*+\)))\s*+\)"
    r"|(?P<unseen>(?<![!\w\])])\[\s*+\]\([^()]++\)|\\[hv]?phantom\{[^{}]*+\})"
)
_LONGEST_ELEMENT = 8192
_CLOSERS = {"<!--": "-->", "<?": "?>", "<![CDATA[": "]]>"}
_ATTRIBUTE = re.compile(r"\s++([\w:.-]++)(?:\s*+=\s*+(\"[^\"]*+\"|'[^']*+'|\S++))?")
_HIDING = re.compile(r"\shidden(?=[\s=]|$)|display: *none|visibility: *hidden", re.I)
_FENCE_OPTIONS = re.compile(r"(?:`{3,}+|~{3,}+)[ \t]*+\S*+([^\n]*)")
_DEFINED_ADDRESS = re.compile(r"\]:\s*\S+")
_CELL = re.compile(r"(?:\\.|[^|\n])+|(?<=\|)(?=\|)")


class Piece(NamedTuple):
    """A stretch of Markdown that is all shown, or all hidden, in one way."""

    kind: Kind
    text: str


class _Span(NamedTuple):
    kind: Kind
    start: int
    end: int


def pieces(text: str) -> Iterator[Piece]:
    """Split text, whose lines end in LF, into pieces that together are the whole of it."""
    done = 0
    for kind, start, end in sorted(_spans(text), key=lambda span: span.start):
        if end > max(start, done):
            yield Piece("prose", text[done:start])
            yield Piece(kind, text[max(start, done) : end])
            done = end
    yield Piece("prose", text[done:])


def _spans(text: str) -> Iterator[_Span]:
    """Blocks come from a real parser. It gives no places within a line, so those are scanned."""
    offsets = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    labels = Counter(map(_label, _BRACKETED.findall(text)))
    columns, in_table = 0, False
    for token in _BLOCKS.parse(text):
        if token.type in ("table_open", "table_close"):
            columns, in_table = 0, token.type == "table_open"
        columns += token.type == "th_open"
        if not token.map:
            continue
        start, end = offsets[token.map[0]], min(offsets[token.map[1]], len(text))
        if token.type in ("fence", "code_block"):
            options = _FENCE_OPTIONS.search(text, start, end) if token.type == "fence" else None
            if options and options[1].strip():
                yield _Span("label", *options.span(1))
            yield _Span("code", options.end() if options else start, end)
        elif token.type == "definition":
            # Of two definitions of one label, only the first counts.
            is_used = labels.pop(_label(token.meta["label"]), 0) > 1
            yield from _definition(token, text, start, end, is_used=is_used)
        elif token.type == "tr_open":
            yield from _row(text, start, end, columns)
        elif token.type == "html_block" or (token.type == "inline" and not in_table):
            yield from _scan(text, start, end, is_html=token.type == "html_block")


def _label(text: str) -> str:
    return " ".join(text.lower().split())


def _definition(token: Token, text: str, start: int, end: int, *, is_used: bool) -> Iterator[_Span]:
    """A link's definition never shows, but the address of one in use is the reader's to see."""
    if not is_used or token.meta["url"] in ("", "#"):
        yield _Span("markup", text.index("[", start), end)
    elif token.meta["title"] and (address := _DEFINED_ADDRESS.search(text, start, end)):
        yield _Span("label", address.end(), start + len(text[start:end].rstrip()))


def _row(text: str, start: int, end: int, columns: int) -> Iterator[_Span]:
    """A table drops the cells for which its header has no column."""
    cells = list(_CELL.finditer(text, start, end))
    if cells and not cells[0][0].strip(" >") and cells[0].start() == start:
        del cells[0]
    for number, cell in enumerate(cells):
        if 0 < columns <= number and cell[0].strip():
            yield _Span("markup", *cell.span())
        else:
            yield from _scan(text, *cell.span(), is_html=False)


def _scan(text: str, at: int, end: int, *, is_html: bool) -> Iterator[_Span]:
    unclosed: set[str] = set()  # Remembered, so that the time stays linear.
    while match := _OPENER.search(text, at, end):
        opener, start, at = match[0], match.start(), match.end()
        if match["tag"]:
            yield from _tag(match, end)
        elif group := next((name for name in ("alt", "title", "unseen") if match[name]), None):
            yield _Span("markup" if group == "unseen" else "label", *match.span(group))
        elif is_html and opener[0] != "<":
            at = start + 1  # Raw HTML knows neither escapes nor code spans.
        elif opener[0] != "\\" and opener not in unclosed:
            stop = _end_of(opener, text, at, len(text) if is_html else end)
            if stop is None and not is_html:
                unclosed.add(opener)
                continue
            at = stop or len(text)
            kind: Kind = "code" if opener[0] == "`" else "comment" if opener == "<!--" else "markup"
            yield _Span(kind, start, at)


def _end_of(opener: str, text: str, at: int, end: int) -> int | None:
    if opener[0] == "`":
        ticks = re.compile(f"(?<!`){opener}(?!`)").search(text, at, end)
        return ticks.end() if ticks else None
    closer = _CLOSERS.get(opener, ">")
    place = text.find(closer, at - 2 if opener == "<!--" else at, end)  # "<!-->" is whole.
    return place + len(closer) if place >= 0 else None


def _tag(match: re.Match[str], end: int) -> Iterator[_Span]:
    """Pasted output such as `<module>` vanishes too, but is too short to hide words in."""
    text = match.string
    if _HIDING.search(match["attributes"]):
        closing = text.find(f"</{match['tag']}>", match.end(), match.end() + _LONGEST_ELEMENT)
        stop = end if closing < 0 else closing + len(match["tag"]) + 3
        yield _Span("markup", match.start(), stop)
        return
    attributes = list(_ATTRIBUTE.finditer(text, *match.span("attributes")))
    if sum(not attribute[2] for attribute in attributes) > 2:
        yield _Span("markup", *match.span())
        return
    for attribute in attributes:
        if attribute[1].lower() in ("alt", "title") or len((attribute[2] or "").split()) > 2:
            yield _Span("label", *attribute.span())
