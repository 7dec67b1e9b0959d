"""Doctests live in the source, so to run them on other code they must be moved there."""

import ast
import re
from collections.abc import Iterator
from itertools import accumulate

from patchwarden.languages.python.syntax import try_parse
from patchwarden.languages.python.tree import Function

_Documented = ast.Module | ast.ClassDef | Function
_EXAMPLE = re.compile(r"^[ \t]*>>>.*(?:\n[ \t]*\S.*)*", re.M)


def with_examples_of(code: bytes, other: bytes) -> bytes:
    """Return the code, with the other version's docstring wherever their examples differ."""
    modules = (try_parse(code), try_parse(other)) if b">>>" in code + other else (None, None)
    if not (modules[0] and modules[1]):
        return code
    theirs, offsets, edits = _by_name(modules[1]), _offsets(code), []
    for name, node in _by_name(modules[0]).items():
        if name in theirs and node.body and _examples(node) != _examples(theirs[name]):
            text = repr(ast.get_docstring(theirs[name], clean=False) or "").encode()
            edits.append(_in_place_of_docstring(node, text, code, offsets))
    for start, end, text in sorted(edits, reverse=True):
        code = code[:start] + text + code[end:]
    return code


def _by_name(module: ast.Module) -> dict[str, _Documented]:
    """Of a getter and its setter, or of overloads, the one with examples stands for the name."""
    return dict(sorted(_documented("", module), key=lambda pair: bool(_examples(pair[1]))))


def _documented(name: str, node: ast.AST) -> Iterator[tuple[str, _Documented]]:
    if isinstance(node, _Documented):
        name = f"{name}.{getattr(node, 'name', '')}"
        yield name, node
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.stmt):
            yield from _documented(name, child)


def _examples(node: _Documented) -> list[list[str]]:
    return [found.split() for found in _EXAMPLE.findall(ast.get_docstring(node) or "")]


def _offsets(code: bytes) -> list[int]:
    """Return where each line starts. Columns do not count a byte-order mark."""
    starts = list(accumulate(map(len, code.splitlines(keepends=True)), initial=0))
    return [3 * code.startswith(b"\xef\xbb\xbf"), *starts[1:]]


def _in_place_of_docstring(
    node: _Documented, text: bytes, code: bytes, offsets: list[int]
) -> tuple[int, int, bytes]:
    first = node.body[0]
    line = offsets[min(n.lineno for n in (first, *getattr(first, "decorator_list", ()))) - 1]
    start = line + first.col_offset
    if ast.get_docstring(node) is not None:
        return start, offsets[(first.end_lineno or 1) - 1] + (first.end_col_offset or 0), text
    indent = code[line:start]
    return start, start, text + (b"; " if indent.strip() else b"\n" + indent)
