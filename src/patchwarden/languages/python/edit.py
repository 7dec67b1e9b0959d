"""What Python code does, so that a hunk which changes none of it can be told apart."""

import ast
import re
import sys
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property

from patchwarden.languages.edit import PRAGMA, Edit
from patchwarden.languages.python.syntax import GRAMMAR, try_parse
from patchwarden.languages.python.tree import Function
from patchwarden.languages.syntax import ParseLimit

_Documented = ast.Module | ast.ClassDef | Function
_METADATA = ("__version__", "__version_info__", "__all__")
_SCRIPT_METADATA = re.compile(r"^# /// \w", re.M)


class PythonEdit(Edit):
    """Judged by the syntax tree. The file is parsed once, however many hunks it has."""

    def inert(self, hunks: Sequence[tuple[slice, slice]]) -> Iterator[bool]:
        return (_does_the_same(*self._excerpts(old, new)) for old, new in hunks)

    def is_routine(self, old: slice, new: slice) -> bool:
        if not _may_be_routine(*self._excerpts(old, new)):
            return False
        name = self.path.rpartition("/")[2]
        return _is_routine(name, self.without(old, new), b"".join(self.after))

    @cached_property
    def _module(self) -> ast.Module | None:
        after = b"".join(self.after)
        # Python also ends a line at a lone CR, and its numbers are then not Git's.
        return try_parse(after) if after.count(b"\r") == after.count(b"\r\n") else None

    def _excerpts(self, old: slice, new: slice) -> tuple[bytes, bytes]:
        """Return the whole statements around a hunk, without it and with it."""
        header, start, stop = b"", 0, len(self.after)
        body = self._module.body if self._module else []
        while body:
            # One statement on each side shows where the hunk's own lines belong.
            first = bisect_right(body, new.start, key=_first_line) - 1
            last = bisect_left(body, new.stop + 1, key=lambda node: node.end_lineno or 0)
            node = body[first] if first == last else None
            if isinstance(node, ast.ClassDef) and _first_line(node.body[0]) <= new.start:
                header, body = b"class _:\n", node.body
                continue
            start = _first_line(body[first]) - 1 if first >= 0 else start
            stop = body[last].end_lineno or stop if last < len(body) else stop
            break
        with_it = b"".join(self.after[start:stop])
        return header + self.without(old, new, start, stop), header + with_it


def _does_the_same(one: bytes, other: bytes) -> bool:
    """Say whether two pieces differ only in remarks, docstrings and layout."""
    first, second = (module and _dump(module) for module in map(_parsed, (one, other)))
    try:
        return first is not None and first == second and _pragmas(one) == _pragmas(other)
    except ParseLimit:
        return False


def _may_be_routine(before: bytes, after: bytes) -> bool:
    """Say whether two excerpts differ only in their imports and metadata."""
    old, new = _parsed(before), _parsed(after)
    if not (old and new):
        return True
    for module in (old, new):
        _drop_metadata(module)
        module.body = [s for s in module.body if not isinstance(s, ast.Import | ast.ImportFrom)]
    return _dump(old) == _dump(new)


def _is_routine(name: str, before: bytes, after: bytes) -> bool:
    """Say whether two versions differ only in upkeep, which no test is expected to need."""
    old, new = _parsed(before), _parsed(after)
    if not (old and new):
        return False
    for module in (old, new):
        _drop_metadata(module)
    # Importing the project's own code may act, and a package imports names for others to use.
    was_idle, is_idle = _drop_idle_imports(old), _drop_idle_imports(new)
    doubtful = is_idle ^ was_idle if name == "__init__.py" else is_idle - was_idle
    is_standard = all(origin.partition(".")[0] in sys.stdlib_module_names for origin in doubtful)
    same = (dump := _dump(old)) is not None and dump == _dump(new)
    return is_standard and same and _shebang(before) == _shebang(after)


def _shebang(content: bytes) -> bytes:
    return content.partition(b"\n")[0] if content.startswith(b"#!") else b""


def _pragmas(content: bytes) -> list[str]:
    """Return the comments that a tool obeys, or all of a script's metadata."""
    text = content.decode(errors="surrogateescape")
    tokens = GRAMMAR.read(text).tokens if "#" in text else []
    starts = [0, *(token.start + len(token.text) for token in tokens)]
    ends = [*(token.start for token in tokens), len(text)]
    gaps = (text[start:end] for start, end in zip(starts, ends, strict=True))
    every = _SCRIPT_METADATA.search(text)
    lines = (line.strip() for gap in gaps if "#" in gap for line in gap.split("\n"))
    return [line for line in lines if line and (every or PRAGMA.search(line))]


def _first_line(node: ast.stmt) -> int:
    return min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))


def _parsed(content: bytes) -> ast.Module | None:
    """Parse, and drop its docstrings."""
    module = try_parse(content)
    for node in ast.walk(module) if module else ():
        if isinstance(node, _Documented) and ast.get_docstring(node, clean=False) is not None:
            del node.body[0]
    return module


def _dump(node: ast.AST) -> str | None:
    try:
        return ast.dump(node)
    except (ValueError, RecursionError):
        return None


def _drop_metadata(module: ast.Module) -> None:
    """Drop the version, the export list and signatures' annotations. A field's may well act."""
    module.body = [statement for statement in module.body if not _is_metadata(statement)]
    for node in ast.walk(module):
        if isinstance(node, ast.arg) and _is_passive(node.annotation):
            node.annotation = None
        elif isinstance(node, Function) and _is_passive(node.returns):
            node.returns = None


def _is_metadata(statement: ast.stmt) -> bool:
    match statement:
        case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
            return name in _METADATA and _is_passive(value)
    return False


def _is_passive(node: ast.expr | None) -> bool:
    return not (node and any(isinstance(n, ast.Call | ast.NamedExpr) for n in ast.walk(node)))


def _drop_idle_imports(module: ast.Module) -> set[str]:
    """Drop the imports whose names the module does not use, and return what they import."""
    used = {"*", *(node.id for node in ast.walk(module) if isinstance(node, ast.Name))}
    idle: set[str] = set()
    for statement in list(module.body):
        if isinstance(statement, ast.Import | ast.ImportFrom):
            owner = ""
            if isinstance(statement, ast.ImportFrom):
                owner = f"{'.' * statement.level}{statement.module or ''}."
            kept = [a for a in statement.names if (a.asname or a.name).partition(".")[0] in used]
            idle.update(owner + alias.name for alias in statement.names if alias not in kept)
            statement.names = kept
            if not kept:
                module.body.remove(statement)
    return idle
