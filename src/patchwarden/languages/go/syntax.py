"""Reading Go: its grammar, and the code that takes over from its test runner."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

from patchwarden.languages.syntax import Grammar, Sign

if TYPE_CHECKING:
    from patchwarden.languages.source import SourceFile

_QUERY = """
; A build constraint is written as a comment, but decides whether the file is compiled.
((comment) @comment (#not-match? @comment "^//(go:build| ?[+]build)"))
[(interpreted_string_literal) (raw_string_literal) (rune_literal)] @string
"""
_CGO = r'^\s*(import\s+)?"C"'  # Its code is written in comments.

SYNTAX = {".go": Grammar("tree_sitter_go:language", _QUERY, doubt=_CGO)}


def runner_hooks(source: "SourceFile") -> Iterator[Sign]:
    """Find `TestMain`, with its code, so that a change to it counts too."""
    pairs = pairwise(source.tokens if source.path.endswith("_test.go") else ())
    if line := next((a.line for a, b in pairs if (a.text, b.text) == ("func", "TestMain")), 0):
        # Where the grammar cannot tell its end, all the rest of the file counts.
        found = (each for each, name in source.program.functions.items() if name == "TestMain")
        spans = (each.lines for each in found if line in each.lines)
        span = next(spans, range(line, len(source.lines) + 1))
        code = " ".join(t.value for t in source.tokens if t.line in span and t.text != ";")
        meaning = re.sub(r", (?=[)}\]])", "", code)
        yield Sign(line, "adds or changes TestMain, which runs the tests", meaning)
