"""Reading Rust: its grammar, and the code that knows of its test harness."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from patchwarden.languages.brackets import certain_error
from patchwarden.languages.rust.items import pieces
from patchwarden.languages.syntax import Code, Grammar, Sign, Syntax, text_at, tokens_of

if TYPE_CHECKING:
    from patchwarden.languages.source import SourceFile

GRAMMAR = "tree_sitter_rust:language"

_QUERY = """
[(line_comment) (block_comment)] @comment
[(string_literal) (raw_string_literal) (char_literal)] @string
"""
# These turn documentation into the text of a program's help or errors.
_DOCS_ACT = (
    r"derive\([^)]{0,400}\b(Parser|Args|Subcommand|ValueEnum|StructOpt|FromArgs)\b|displaydoc"
)
_CHECKS = re.compile(r"(debug_)?assert(_eq|_ne)?|panic")
_CLOSER = {"(": ")", "[": "]", "{": "}"}


class _Tokens:
    """Reads what the grammar cannot, without taking a lifetime for the start of a string."""

    doubt = _DOCS_ACT

    def read(self, text: str) -> Code:
        parts, position = [], 0
        for piece in pieces(text):
            if piece.is_comment or (piece.text[1:] and piece.text.rstrip("#")[-1] in "\"'"):
                kind = "comment" if piece.is_comment else "string"
                parts += [("code", text[position : piece.start]), (kind, piece.text)]
                position = piece.end
        return Code(tokens_of([*parts, ("code", text[position:])]))


SYNTAX = {".rs": Grammar(GRAMMAR, _QUERY, doubt=_DOCS_ACT, fallback=_Tokens())}


def syntax_error(syntax: Syntax | None, text: str) -> Sign | None:
    """A macro may hold any tokens, so only a bracket with no partner is certain to be wrong."""
    expected: list[str] = []
    for piece in pieces(text):
        if piece.text in _CLOSER:
            expected.append(_CLOSER[piece.text])
        elif piece.text in _CLOSER.values() and piece.text != "".join(expected[-1:]):
            break
        elif piece.text in _CLOSER.values():
            expected.pop()
    else:
        if not expected:
            return None
    return certain_error(Grammar(GRAMMAR, _QUERY), text)


def runner_hooks(source: "SourceFile") -> Iterator[Sign]:
    """Find a macro that takes the place of a standard check, and a runner of the crate's own."""
    tokens = source.tokens
    for index, token in enumerate(tokens):
        if token.text == "macro_rules" and _CHECKS.fullmatch(name := text_at(tokens, index + 2)):
            yield Sign(token.line, f"defines its own `{name}!`, on which tests rely")
        elif token.text == "test_runner" and text_at(tokens, index - 1) == "[":
            yield Sign(token.line, "names its own test runner")


def reveals_test(source: "SourceFile") -> Iterator[Sign]:
    """Find product code that is compiled in another way for tests."""
    tokens = source.tokens
    for index in (n for n, token in enumerate(tokens) if token.text == "cfg"):
        start = index + 1 + (text_at(tokens, index + 1) == "!")
        depth, words = 0, []
        for token in tokens[start : start + 200]:
            words.append(token.text)
            depth += (token.text == "(") - (token.text == ")")
            if depth <= 0:
                break
        text = "".join(words)
        is_inner = text_at(tokens, index - 2) == "!"
        # With `any`, tests get what a feature or a platform gives to others.
        if "test" in words and not is_inner and not text.startswith(("(any(", "(not(any(")):
            yield Sign(tokens[index].line, f"cfg{'!' * (start > index + 1)}{text}")
