"""Tables of cases in Python, which may gain rows, and what old tests rely on."""

import ast
import re
from collections import Counter

from patchwarden.languages.python.tree import (
    Function,
    Module,
    bound_by,
    names_in,
    shape,
    strings_in,
)
from patchwarden.verifier.existing.harm import EXCLUSION_LIST

_TAKES_ROWS = re.compile(r"(.*\.)?(parametrize|parameterized|parameters|expand|data|fixture)")
_EXCUSES = re.compile(r"(.*\.)?(skip|skipif|skipIf|skipUnless|skipTest|xfail|expectedFailure)")
_ADDS_ROW = ("hypothesis.example",)


def gains_rows(old: ast.expr | None, new: ast.expr | None) -> bool:
    """Say whether two expressions are the same, but for rows that the second adds."""
    match old, new:
        case (ast.List(a) | ast.Tuple(a) | ast.Set(a), ast.List(b) | ast.Tuple(b) | ast.Set(b)):
            rows = Counter(map(shape, b))
            lost = Counter(map(shape, a)) - rows
            return all(_unexcused(row) & rows.keys() for row in a if shape(row) in lost)
        case (ast.Dict() as first, ast.Dict() as second):
            return _entries(first).items() <= _entries(second).items()
        case (ast.BinOp(a1, ast.Add(), a2), ast.BinOp(b1, ast.Add(), b2)):
            return gains_rows(a1, b1) and gains_rows(a2, b2)
        case (ast.Call(ast.Attribute(a1, "items"), []), ast.Call(ast.Attribute(b1, "items"), [])):
            return gains_rows(a1, b1)
    return shape(old) == shape(new)


def _unexcused(row: ast.expr) -> set[str]:
    """Return the ways to write a `pytest.param` without its mark of a skip or expected failure."""
    if not (isinstance(row, ast.Call) and last_name(row.func) == "param"):
        return set()
    others = [k for k in row.keywords if k.arg != "marks" or not is_excuse(k.value)]
    if len(others) == len(row.keywords):
        return set()
    values = row.args[0] if len(row.args) == 1 else ast.Tuple(row.args, ast.Load())
    return {shape(ast.Call(row.func, row.args, others)), *([] if others else [shape(values)])}


def is_excuse(node: ast.expr) -> bool:
    """Say whether a mark or a call skips a test, or expects it to fail."""
    return bool(_EXCUSES.fullmatch(last_name(node.func if isinstance(node, ast.Call) else node)))


def _entries(table: ast.Dict) -> dict[str, str]:
    pairs = zip(table.keys, table.values, strict=True)
    return {shape(key or value): shape(value) for key, value in pairs}


def same_decorators(module: Module, old: list[ast.expr], new: list[ast.expr]) -> bool:
    """Say whether decorators differ only by running more. `module` holds the new ones."""
    # A fix may well make a test pass that was skipped, or expected to fail.
    remaining = {shape(decorator) for decorator in new}
    old = [d for d in old if shape(d) in remaining or not _EXCUSES.fullmatch(module.name(d))]
    known = {shape(decorator) for decorator in old}
    kept = [d for d in new if shape(d) in known or module.name(d) not in _ADDS_ROW]
    return len(old) == len(kept) and all(
        shape(a) == shape(b) or (_TAKES_ROWS.fullmatch(module.name(b)) and _call_gains_rows(a, b))
        for a, b in zip(old, kept, strict=True)
    )


def _call_gains_rows(old: ast.expr, new: ast.expr) -> bool:
    if not (isinstance(old, ast.Call) and isinstance(new, ast.Call)):
        return False
    before, after = ({k.arg: k.value for k in call.keywords} for call in (old, new))
    return (
        shape(old.func) == shape(new.func)
        and len(old.args) <= len(new.args)
        and all(map(gains_rows, old.args, new.args))
        and before.keys() == after.keys()
        and all(gains_rows(before[name], after[name]) for name in before)
    )


def last_name(node: ast.AST) -> str:
    """Return the `b` of `b` or of `a.b`."""
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")


class ReliedOn:
    """What the old version of a file relies on."""

    def __init__(self, module: Module) -> None:
        self.attributes = {node.attr for node in module.nodes if isinstance(node, ast.Attribute)}
        self.fixtures = {node.arg for node in module.nodes if isinstance(node, ast.arg)}
        self.globals = _free_names(module.tree)
        self._compared: set[str] = set()
        for node in module.nodes:
            if isinstance(node, ast.Compare):
                self._compared.update(map(last_name, (node.left, *node.comparators)))
            elif isinstance(node, ast.Call) and last_name(node.func).startswith("assert"):
                self._compared.update(map(last_name, node.args))
            elif isinstance(node, ast.Call) and last_name(node.func).endswith("usefixtures"):
                self.fixtures.update(strings_in(node))

    def may_grow(self, name: str) -> bool:
        """Say whether a name may be a table of cases. One that is compared is an expectation."""
        return bool(name) and name not in self._compared and not EXCLUSION_LIST.search(name)


def _free_names(node: ast.AST) -> set[str]:
    """Return the global names in use. A constant counts, since other files may import it."""
    if isinstance(node, Function):
        local = {name for part in ast.walk(node) if part is not node for name in bound_by(part)}
        return (names_in(node) - local).union(*map(names_in, node.decorator_list))
    if isinstance(node, ast.Name):
        return {node.id} if isinstance(node.ctx, ast.Load) or node.id.isupper() else set()
    return set().union(*map(_free_names, ast.iter_child_nodes(node)))
