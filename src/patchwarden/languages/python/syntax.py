"""Parsing Python that may be hostile, or newer than this interpreter."""

import ast
import io
import re
import warnings
from collections.abc import Callable, Iterator
from tokenize import detect_encoding

from patchwarden.languages.syntax import CLOSERS, OPENERS, Grammar, ParseLimit, Sign, Syntax, Token

GRAMMAR = Grammar("tree_sitter_python:language", "(comment) @comment (string) @string")
"""For what `ast` does not give: comments, and syntax newer than our own."""
SYNTAX = dict.fromkeys((".py", ".pyi", ".pyw"), GRAMMAR)


UNPARSED = "__unparsed__"
"""A call of this name stands for a statement that only its tokens could be read of."""

_MAX_DEPTH = 150
_MAX_STAND_INS = 1000
_PLAIN_ENCODING = re.compile(
    r"utf-?8.*|(us-)?ascii|latin-?\d+|iso-?8859.*|(cp|windows-)(125\d|9[3-5]\d|437|8[56]\d)"
    r"|koi8.*|euc.*|gb.*|big5.*|s(hift-?)?jis|mac-?roman"
)
_DOTTED = re.compile(r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*){0,20}", re.A)
# What Pythons after 3.11 added, in tokens with spaces between: type parameters, freer f-strings and
# t-strings, `except` without brackets, lazy imports, and unpacking in a comprehension.
_NEWER = re.compile(
    r"""^(type \w+ [=\[]|(async )?def \w+ \[|class \w+ \[|except .* ,|lazy (import|from) )"""
    r"""|(^| )(?i:r?[ft]r?)["']|[(\[{] \* .{1,500} for """,
    re.S,
)
# What must come before a clause, and after it, for it to parse alone.
_CONTEXT = {
    "elif": ("if _: pass\n", ""),
    "else": ("if _: pass\n", ""),
    "except": ("try: pass\n", ""),
    "finally": ("try: pass\n", ""),
    "try": ("", "\nfinally: pass"),
    "@": ("", "\ndef _(): pass"),
}


def encoding_of(content: bytes) -> str | None:
    """Return the encoding that code declares, unless it is one in which text can hide code."""
    try:
        head = b"".join(content[:4096].splitlines(keepends=True)[:2])
        name, _ = detect_encoding(io.BytesIO(head.decode(errors="replace").encode()).readline)
    except SyntaxError:
        return None
    return name if _PLAIN_ENCODING.fullmatch(name.lower().replace("_", "-")) else None


def parse(content: bytes) -> ast.Module | None:
    """Return the syntax tree, or None if there is none that can safely be walked.

    Raises `ParseLimit`.
    """
    encoding = encoding_of(content)
    if not encoding:
        return None
    text = re.sub(r"\r\n?", "\n", content.decode(encoding, errors="replace"))
    tree = try_parse(text) or try_parse(_simplified(text))
    return tree if tree and _is_shallow(tree) else None


def try_parse(text: str | bytes) -> ast.Module | None:
    """Parse as this interpreter does, without warnings; None if it cannot."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def certain_error(_: Syntax | None, text: str) -> Sign | None:
    """Return the first syntax error that a later Python finds too, or raise `ParseLimit`."""
    return _error(text) and _error(_simplified(text, _may_be_newer))


def _error(text: str) -> Sign | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(text)
    except SyntaxError as error:
        return Sign(error.lineno or 1, error.msg)
    except (ValueError, RecursionError, MemoryError) as error:
        raise ParseLimit from error
    return None


def _may_be_newer(tokens: list[Token]) -> bool:
    words = [token.text for token in tokens]
    is_closed = sum(map(words.count, OPENERS)) == sum(map(words.count, CLOSERS))
    return is_closed and bool(_NEWER.search(" ".join(words)))


def _is_shallow(tree: ast.AST) -> bool:
    level = [tree]
    for _ in range(_MAX_DEPTH):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    return not level


def _simplified(text: str, wanted: Callable[[list[Token]], bool] = bool) -> str:
    """Replace each statement that does not parse by one that does, on the same lines."""
    parts: list[str] = []
    position = 0
    for tokens in filter(wanted, _statements(text)):
        start, end = tokens[0].start, tokens[-1].start + len(tokens[-1].text)
        if not _parses_alone(text[start:end], tokens[0].text):
            parts += [text[position:start], _stand_in(tokens, text.count("\n", start, end))]
            position = end
            if len(parts) > 2 * _MAX_STAND_INS:
                break  # This is not Python, and what is left will not parse.
    return "".join([*parts, text[position:]])


def _statements(text: str) -> Iterator[list[Token]]:
    current: list[Token] = []
    depth = 0
    for token in GRAMMAR.read(text).tokens:
        if current and depth <= 0:
            last = current[-1]
            if last.text != "\\" and token.line > last.line + last.text.count("\n"):
                yield current
                current, depth = [], 0
        current.append(token)
        depth += (token.text in OPENERS) - (token.text in CLOSERS)
    if current:
        yield current


def _parses_alone(statement: str, first: str) -> bool:
    before, after = _CONTEXT.get(first, ("", ""))
    opens = statement.endswith(":")
    if first == "match" and opens:
        return bool(try_parse(f"{statement}\n case _: pass"))
    whole = f"{statement} pass" if opens else statement
    return bool(
        try_parse(before + whole + after) or (first == "case" and try_parse(f"match _:\n {whole}"))
    )


def _stand_in(tokens: list[Token], breaks: int) -> str:
    """Keep a statement's tokens, the names that it uses and its place in the structure."""
    words = [token.text for token in tokens if token.text != "async"] or [""]
    spelling = " ".join(words)
    names = [
        name for name in _DOTTED.findall(spelling.replace(" . ", ".")) if try_parse(f"({name},)")
    ]
    call = f"{UNPARSED}({spelling!r}, {', '.join(names)}" + "\n" * breaks + ")"
    first, second = [*words, ""][:2]
    body = "" if words[-1] == ":" else " pass"
    if first == "def":
        return f"def {second}(_={call}):{body}"
    if first == "class":
        return f"class {second}({call}):{body}"
    if first in ("elif", "except"):
        return f"{first} {call}:{body}"
    if first == "case" and not body:
        return f"case _ if {call}:"
    if first == "type" and second.isidentifier():
        return f"{second} = {call}"
    if first in ("@", "assert", "return"):
        return f"{first} {call}"
    return call if body else f"if {call}:"
