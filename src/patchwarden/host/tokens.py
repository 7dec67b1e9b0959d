"""A lexer for the usual languages that takes linear time on any input.

Highlighters such as Pygments rescan the rest of the file at each comment or string that is left
open, so a small hostile file stalls them. Here whatever is left open runs to its natural end.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Literal, NamedTuple

Language = Literal["python", "javascript", "go", "braces", "script"]

OPENERS, CLOSERS = ("(", "[", "{"), (")", "]", "}")

_QUOTED = r""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?"""
_TRIPLE = r'''"""(?:\\.|(?!""").)*+(?:""")?''' + r"""|'''(?:\\.|(?!''').)*+(?:''')?"""
_BLOCK = r"/\*.*?(?:\*/|\Z)"
# The comments and the strings of each language.
_SYNTAX: dict[Language, tuple[str, str]] = {
    "python": (r"#[^\n]*", rf"[rRbBuUfFtT]{{0,2}}(?:{_TRIPLE}|{_QUOTED})"),
    "javascript": (rf"//[^\n\r\u2028\u2029]*|{_BLOCK}", _QUOTED),
    # A build constraint is written as a comment, but decides whether the file is compiled.
    "go": (rf"//(?!go:build| ?\+build)[^\n]*|{_BLOCK}", rf"{_QUOTED}|`[^`]*+`?"),
    "braces": (rf"//[^\n]*|{_BLOCK}", r""""(?:[^"\\]|\\.)*+"?|'(?:[^'\\\n]|\\[^\n]{1,9}?)'"""),
    "script": (r"(?<!\S)#[^\n]*", _QUOTED),
}
_REGEX = re.compile(r"/(?:[^/\\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*+\]?)*+/?\w*")
_TEMPLATE = re.compile(r".(?:[^`\\$]|\\.|\$(?!\{))*+(`|\$\{)?", re.S)
_BEFORE_REGEX = re.compile(r"[(,=:\[?{;&|]|[=!]==?|=>|&&|\|\||return|case|typeof")


class Token(NamedTuple):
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


@cache
def _pattern(language: Language) -> re.Pattern[str]:
    comment, string = _SYNTAX[language]
    return re.compile(
        rf"(?P<space>\s+|{comment})|(?P<string>{string})|(?P<number>\d[\w.]*)|(?P<name>[\w$]+)"
        r"|(?P<mark>[=!]==?|=>|[<>:]=|&&|\|\||\?\.|\.\.\.|.)",
        re.S,
    )


def tokenize(text: str, language: Language) -> list[Token]:
    """Return the tokens of a text, without its comments and white space."""
    pattern = _pattern(language)
    tokens: list[Token] = []
    braces: list[bool] = []  # For each open brace of JavaScript: is it a template's "${"?
    position, line = 0, 1
    while found := pattern.match(text, position):
        kind, word = found.lastgroup or "", found[0]
        if language == "javascript" and kind == "mark":
            kind, word = _javascript(text, found, tokens, braces)
        if kind != "space":
            tokens.append(Token(kind, word, line, position))
        position += len(word)
        line += word.count("\n")
    return tokens


def _javascript(
    text: str, mark: re.Match[str], before: list[Token], braces: list[bool]
) -> tuple[str, str]:
    """Return the kind and text of a token that may be a regular expression or a template."""
    if mark[0] == "{":
        braces.append(False)
    elif mark[0] == "`" or (mark[0] == "}" and braces and braces.pop()):
        part = _TEMPLATE.match(text, mark.start())
        assert part
        if part[1] == "${":
            braces.append(True)
        return "string", part[0]
    elif mark[0] == "/" and (not before or _BEFORE_REGEX.fullmatch(before[-1].text)):
        regex = _REGEX.match(text, mark.start())
        assert regex
        return "regex", regex[0]
    return "mark", mark[0]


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
    return tokens[index].text if 0 <= index < len(tokens) else ""
