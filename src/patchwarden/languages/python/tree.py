"""Questions about a Python syntax tree: what its names mean, and what it does."""

import ast
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from weakref import WeakKeyDictionary

Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = Function | ast.ClassDef
Import = ast.Import | ast.ImportFrom

_IMPORTERS = ("__import__", "importlib.import_module", "importlib.__import__")
_MAX_MEANINGS = 8
_CONDITIONS = re.compile(r"TYPE_CHECKING|version|platform|hasattr|\bPY_?\d")
_ABSENCES = re.compile(r"\b(Import|ModuleNotFound|Attribute|Name)Error|\b(Base)?Exception\b")
_UNSAID = ("kind", "returns", "annotation")
_SHAPES: WeakKeyDictionary[ast.AST, str] = WeakKeyDictionary()


class Module:
    """A tree with each node's parent, and the names that its imports bind."""

    def __init__(self, tree: ast.Module) -> None:
        self.tree = tree
        self.nodes: list[ast.AST] = [tree]
        self.parents: dict[ast.AST, ast.AST] = {}
        for node in self.nodes:
            for child in ast.iter_child_nodes(node):
                self.parents[child] = node
                self.nodes.append(child)
        self._aliases: dict[str, set[str]] = defaultdict(set)
        self._starred: set[str] = set()
        self._learn_aliases()

    def _learn_aliases(self) -> None:
        for node in self.nodes:
            if isinstance(node, Import):
                for name, origin in imported(node):
                    if name != "*":
                        self._aliases[name].add(origin)
                    elif len(self._starred) < _MAX_MEANINGS:
                        self._starred.add(origin.removesuffix(".*"))
        # `system = sys` is as good as `import sys as system`.
        for node in self.nodes:
            if isinstance(node, ast.Assign | ast.AnnAssign | ast.NamedExpr) and node.value:
                target = node.targets[0] if isinstance(node, ast.Assign) else node.target
                if isinstance(target, ast.Name) and self.is_imported(node.value):
                    self._aliases[target.id].update(self.meanings(node.value))

    def is_imported(self, node: ast.AST) -> bool:
        while isinstance(node, ast.Attribute):
            node = node.value
        if isinstance(node, ast.Name):
            return node.id in self._aliases or node.id in ("eval", "exec", "__import__")
        return isinstance(node, ast.Call) and bool(self.meanings(node))

    def meanings(self, node: ast.AST) -> list[str]:
        """Return the dotted names that an expression may stand for, with aliases undone.

        An attribute of something that has no name, as in `f().b`, is "?.b".
        """
        match node:
            case ast.Name(id=name):
                known = self._aliases.get(name)
                if known:
                    return sorted(known)[:_MAX_MEANINGS]
                return [name, *(f"{module}.{name}" for module in sorted(self._starred))]
            case (
                ast.Attribute(value=owner, attr=name)
                | ast.Call(func=ast.Name(id="getattr"), args=[owner, ast.Constant(str(name)), *_])
            ):
                owners = self.meanings(owner) or ["?"]
                return [f"{o}.{name[:80]}"[-300:].removeprefix("builtins.") for o in owners]
            case ast.Call(func=function, args=[ast.Constant(str(name)), *_]):
                if any(meaning in _IMPORTERS for meaning in self.meanings(function)):
                    return [name[:300]]
        return []

    def name(self, node: ast.AST) -> str:
        """Return the likeliest dotted name of an expression, or of what it calls."""
        found = self.meanings(node.func if isinstance(node, ast.Call) else node)
        return found[0] if found else ""

    @cached_property
    def references(self) -> list[tuple[ast.expr, str]]:
        """Each use of a name, at its longest: `os.environ.get`, and not also `os.environ`."""
        return [
            (node, meaning)
            for node in self.nodes
            if isinstance(node, ast.Name | ast.Attribute | ast.Call)
            and not isinstance(self.parents[node], ast.Attribute)
            for meaning in self.meanings(node)
        ]

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            node = self.parents[node]
            yield node

    def function_of(self, node: ast.AST) -> Function | None:
        return next((up for up in self.ancestors(node) if isinstance(up, Function)), None)

    def is_optional(self, node: ast.AST) -> bool:
        """Say whether the code is ready to do without a node, on another version or platform."""
        for up in self.ancestors(node):
            if isinstance(up, ast.If) and _CONDITIONS.search(ast.unparse(up.test)):
                return True
            handlers = up.handlers if isinstance(up, ast.Try) else []
            if any(not h.type or _ABSENCES.search(ast.unparse(h.type)) for h in handlers):
                return True
        return False


def line_of(node: ast.AST) -> int:
    """Return a node's line, or 1 for a kind of node that has none."""
    return getattr(node, "lineno", 1)


def imported(node: Import) -> Iterator[tuple[str, str]]:
    """Yield each name that an import binds, with what it binds it to."""
    for alias in node.names:
        if isinstance(node, ast.ImportFrom):
            module = "." * node.level + (f"{node.module}." if node.module else "")
            yield alias.asname or alias.name, (module + alias.name).removeprefix("builtins.")
        elif alias.asname:
            yield alias.asname, alias.name
        else:
            top = alias.name.partition(".")[0]
            yield top, top


def is_main_guard(node: ast.AST) -> bool:
    """Say whether this is `if __name__ == "__main__":`."""
    match node:
        case ast.If(test=ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")])):
            return True
    return False


def is_prose(node: object) -> bool:
    """Say whether a statement is a docstring or a placeholder, which does nothing."""
    return isinstance(node, ast.Pass) or (
        isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    )


def names_in(node: ast.AST) -> set[str]:
    """Return the variables that are read or written at any depth."""
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}


def shape(node: object) -> str:
    """Spell out what code means: layout, comments, docstrings and type annotations are left out."""
    if not isinstance(node, ast.stmt):
        return shape_without(is_prose, node)
    # Comparisons ask again at each level of nesting.
    if node not in _SHAPES:
        _SHAPES[node] = shape_without(is_prose, node)
    return _SHAPES[node]


def shape_without(omit: Callable[[object], bool], node: object) -> str:
    """Spell out a tree, less its annotations and the items that `omit` picks."""
    if isinstance(node, list):
        return "[" + ",".join([shape_without(omit, item) for item in node if not omit(item)]) + "]"
    if isinstance(node, ast.AST):
        values = [value for name, value in ast.iter_fields(node) if name not in _UNSAID]
        return f"{type(node).__name__}({','.join([shape_without(omit, v) for v in values])})"
    # Python refuses to write a huge integer in decimal.
    return hex(node) if type(node) is int else repr(node)


def bound_by(node: ast.AST) -> list[str]:
    """Return the names that this one node binds or unbinds."""
    if isinstance(node, Definition):
        return [node.name]
    if isinstance(node, Import):
        return [name for name, _ in imported(node)]
    if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
        return [node.id]
    return [node.arg] if isinstance(node, ast.arg) else []


def altered_by(node: ast.AST) -> ast.expr | None:
    """Return the `a` of a target such as `a.b` or `a.b[c]`, if this node is one."""
    if not isinstance(node, ast.Attribute | ast.Subscript) or isinstance(node.ctx, ast.Load):
        return None
    root: ast.expr = node
    while isinstance(root, ast.Attribute | ast.Subscript):
        root = root.value
    return root
