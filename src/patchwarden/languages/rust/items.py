"""The items of a Rust file, with their attributes and documentation.

This needs no grammar, so it reads any text in linear time, and also the items inside a macro call.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

_TOKEN = re.compile(
    r"//[^\n]*|(?P<block>/\*)"
    r'|(?P<raw>[bc]?r(?P<hashes>#{0,255})".*?(?:"(?P=hashes)|\Z))'
    r"""|"(?:[^"\\]|\\.)*+"?|'(?:[^'\\\n]|\\[^\n]{1,9}?)'|(?:r#)?\w+|[^\s\ufeff]""",
    re.S,
)
_NESTING = re.compile(r"/\*|\*/")
_DOC = re.compile(r"///(?!/)|//!|/\*\*(?![*/])|/\*!")
_QUALIFIERS = ("pub", "unsafe", "safe", "async", "default", "auto")
_END_WITH_SEMICOLON = ("use", "const", "static", "type", "let")
_HOLD_NO_ITEMS = ("fn", "struct", "enum", "union", "macro_rules")
_TEST = re.compile(
    r"(::)?(\w+::)*(\w+_test|test|bench|rstest|test_case|test_matrix|quickcheck|proptest)(\(|$)"
)
_DEEPEST = 32


class Piece(NamedTuple):
    """A token, a comment, or a whole attribute without its brackets and white space."""

    text: str
    start: int
    end: int

    @property
    def is_comment(self) -> bool:
        return self.text.startswith(("//", "/*"))


@dataclass(frozen=True)
class Item:
    """A declaration. The file itself is one too, with no keyword."""

    keyword: str
    """Such as "fn" or "mod"; for a call of a macro, "!"."""
    name: str
    start: int
    """Where its first attribute, or else its code, begins."""
    end: int
    attributes: tuple[Piece, ...] = ()
    """Its inner ones too."""
    docs: tuple[Piece, ...] = ()
    inner_docs: tuple[Piece, ...] = ()
    items: tuple["Item", ...] = ()
    has_body: bool = True
    is_public: bool = False

    @property
    def is_test_function(self) -> bool:
        return self.keyword == "fn" and any(_TEST.match(each.text) for each in self.attributes)

    @property
    def is_for_tests(self) -> bool:
        """Say whether it is compiled only for tests."""
        if self.keyword == "!" and self.items and all(each.is_for_tests for each in self.items):
            return True
        return self.is_test_function or any(needs_test(each.text) for each in self.attributes)

    def walk(self) -> Iterator["Item"]:
        yield self
        for each in self.items:
            yield from each.walk()


def needs_test(attribute: str) -> bool:
    """Say whether an attribute is a `cfg` that holds only under a test."""
    if not attribute.startswith("cfg("):
        return False
    open_lists: list[tuple[str, list[bool]]] = [("", [])]
    for word, opens in re.findall(r'(\w+="[^"]*"|\w+|\))(\(?)', attribute):
        if opens:
            open_lists.append((word, []))
        elif word != ")":
            open_lists[-1][1].append(word in ("test", "doctest"))
        elif len(open_lists) > 1:
            operator, parts = open_lists.pop()
            holds = operator != "not" and any(parts) and (operator != "any" or all(parts))
            open_lists[-1][1].append(holds)
    return any(open_lists[0][1])


@lru_cache(maxsize=64)
def read_items(text: str) -> Item:
    """Read any text, valid or not."""
    tokens = [each for each in pieces(text) if not each.is_comment or _DOC.match(each.text)]
    body = _Reader(tokens, _partners(tokens)).body(0, len(tokens), 0)
    return Item("", "", 0, len(text), body.attributes, (), body.docs, body.items)


def pieces(text: str) -> Iterator[Piece]:
    """Yield each token and comment."""
    position = 0
    while found := _TOKEN.search(text, position):
        start, position = found.span()
        depth = int(bool(found["block"]))
        while depth:
            mark = _NESTING.search(text, position)
            position = mark.end() if mark else len(text)
            depth = depth + (1 if mark[0] == "/*" else -1) if mark else 0
        yield Piece(text[start:position], start, position)


def _partners(tokens: Sequence[Piece]) -> dict[int, int]:
    """Return where each bracket closes. One that is left open ends with the file."""
    partners, opened = {}, []
    for index, token in enumerate(tokens):
        if token.text in ("(", "[", "{"):
            opened.append(index)
        elif token.text in (")", "]", "}") and opened:
            partners[opened.pop()] = index
    return partners | dict.fromkeys(opened, len(tokens) - 1)


class _Body(NamedTuple):
    items: tuple[Item, ...] = ()
    attributes: tuple[Piece, ...] = ()
    docs: tuple[Piece, ...] = ()


@dataclass(frozen=True)
class _Reader:
    tokens: Sequence[Piece]
    partners: dict[int, int]

    def body(self, index: int, stop: int, depth: int) -> _Body:
        items: list[Item] = []
        inner: list[Piece] = []
        inner_docs: list[Piece] = []
        attributes: list[Piece] = []
        docs: list[Piece] = []
        while index < stop:
            token, is_inner = self.tokens[index], self._text(index + 1) == "!"
            if _DOC.match(token.text):
                (inner_docs if token.text[2] == "!" else docs).append(token)
            elif token.text == "#" and self._text(bracket := index + 1 + is_inner) == "[":
                index = self.partners[bracket]
                text = "".join(each.text for each in self.tokens[bracket + 1 : index])
                attribute = Piece(text, token.start, self.tokens[index].end)
                (inner if is_inner else attributes).append(attribute)
            else:
                item, index = self._item(index, stop, depth, tuple(attributes), tuple(docs))
                items += [item] * (token.text != ";")
                attributes, docs = [], []
            index += 1
        return _Body(tuple(items), tuple(inner), tuple(inner_docs))

    def _item(
        self, first: int, stop: int, depth: int, outer: tuple[Piece, ...], docs: tuple[Piece, ...]
    ) -> tuple[Item, int]:
        """Return an item, and the index of its last token."""
        words: list[str] = []
        index, brace = first, None
        while index < stop and (text := self._text(index)) != ";":
            if text == "{" and self._text(index - 1) != "<":
                brace, index = index, self.partners[index]
                if _heading(words)[0] in _END_WITH_SEMICOLON:
                    index = self._semicolon(index, stop)
                break
            words += [text] * (index not in self.partners)
            index = self.partners.get(index, index) + 1
        last, (keyword, name), body = min(index, stop - 1), _heading(words), _Body()
        if brace and depth < _DEEPEST and keyword not in (*_HOLD_NO_ITEMS, *_END_WITH_SEMICOLON):
            body = self.body(brace + 1, self.partners[brace], depth + 1)
        item = Item(
            keyword=keyword,
            name=name,
            start=min(each.start for each in (*outer[:1], *docs[:1], self.tokens[first])),
            end=self.tokens[last].end,
            attributes=(*outer, *body.attributes),
            docs=docs,
            inner_docs=body.docs,
            items=body.items,
            has_body=brace is not None,
            is_public=words[:1] == ["pub"],
        )
        return item, last

    def _semicolon(self, index: int, stop: int) -> int:
        while index < stop and self._text(index) != ";":
            index = self.partners.get(index, index) + 1
        return index

    def _text(self, index: int) -> str:
        return self.tokens[index].text if 0 <= index < len(self.tokens) else ""


def _heading(words: Sequence[str]) -> tuple[str, str]:
    """Return the keyword and the name, given what stands before an item's body."""
    words = [word for word in words if word not in _QUALIFIERS and word[0] != '"']
    while words[:1] in (["const"], ["extern"]) and words[1:2] in (["fn"], ["extern"]):
        words = words[1:]
    if words[:1] == ["impl"]:
        return "impl", " ".join(_without_generics(words[1:])).partition(" where ")[0]
    if words[-1:] == ["!"]:
        return "!", "".join(words[:-1])
    keyword, name, *_ = (*(word for word in words if word not in ("!", "mut")), "", "")
    return keyword, name.removeprefix("r#")


def _without_generics(words: Sequence[str]) -> Iterator[str]:
    depth = 0
    for before, word in zip(("", *words), words, strict=False):
        depth += word == "<"
        if not depth:
            yield word
        depth -= bool(depth) and word == ">" and before != "-"
