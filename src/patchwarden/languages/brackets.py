"""The syntax errors that no later version of a language will accept.

A grammar lags behind its language, and fails on sound code such as `export type * from "a"`. So its
verdict counts only where a bracket or a quote has no partner, or an operator no operand.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

from patchwarden.languages.syntax import Grammar, Sign, Syntax

if TYPE_CHECKING:
    from tree_sitter import Node

_CLOSER = {"(": ")", "[": "]", "{": "}", "${": "}", "{|": "}"}
_CLOSERS = {")": ")", "]": "]", "}": "}", "|}": "}"}
_QUOTES = ("'", '"')
_OPERATORS = ("=", ":=", "=>", "==", "===", "!=", "!==", "+", "-", "+=", "-=", "||", "??", ".")
_ENDS = (*_CLOSERS, ";", ",")


def certain_error(syntax: Syntax | None, text: str) -> Sign | None:
    """Return the first such error, or raise `ParseLimit`."""
    if not isinstance(syntax, Grammar):
        return None
    root = syntax.parse(text.encode(errors="replace"))[0]
    if not root.has_error:
        return None
    if syntax.fallback:
        return certain_error(syntax.fallback, text)
    if "</" in text or "/>" in text:
        # The grammars lose their way at a bare `&` in JSX.
        root = syntax.parse(text.replace("&", "|").encode(errors="replace"))[0]
    nodes = list(_nodes(root)) if root.has_error else []
    leaves = [n for n in nodes if not (n.child_count or n.is_missing or n.type == "comment")]
    return _open_quote(nodes) or _unpaired(leaves, text.split("\n")) or _no_operand(leaves)


def _nodes(root: "Node") -> Iterator["Node"]:
    stack = [root]
    while stack:
        yield (node := stack.pop())
        stack += reversed(node.children)


def _open_quote(nodes: list["Node"]) -> Sign | None:
    """A whole string that the parser could not place leaves two loose quotes on its line."""
    broken = (n for n in nodes if n.is_error or (n.child_count and n.children[-1].is_missing))
    parts = (child for node in broken for child in node.children if not child.is_missing)
    loose = Counter(_line(part) for part in parts if part.type in _QUOTES)
    return next((Sign(line, "a string is not closed") for line, n in loose.items() if n % 2), None)


def _unpaired(leaves: list["Node"], lines: list[str]) -> Sign | None:
    opened: list[Node] = []
    # A missing bracket shows only at the end of the file. The indentation tells where it began.
    suspect = None
    for leaf in leaves:
        if leaf.type in _CLOSER:
            opened.append(leaf)
        elif leaf.type in _CLOSERS:
            stray = Sign(_line(leaf), f"`{leaf.type}` closes nothing")
            if not opened:
                return suspect or stray
            opener = opened.pop()
            fits = _CLOSER[opener.type] == _CLOSERS[leaf.type]
            inner, outer = (_indent(lines[_line(each) - 1]) for each in (leaf, opener))
            if inner != outer and inner == leaf.start_point.column:
                suspect = suspect or (_unclosed(opener) if inner < outer else stray)
            if not fits:
                return _unclosed(opener) if _line(opener) == _line(leaf) else suspect or stray
    return (suspect or _unclosed(opened[-1])) if opened else None


def _no_operand(leaves: list["Node"]) -> Sign | None:
    found = (a for a, b in pairwise(leaves) if a.type in _OPERATORS and b.type in _ENDS)
    return next((Sign(_line(a), f"nothing follows `{a.type}`") for a in found), None)


def _unclosed(opener: "Node") -> Sign:
    return Sign(_line(opener), f"`{opener.type}` is not closed")


def _line(node: "Node") -> int:
    return node.start_point.row + 1


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
