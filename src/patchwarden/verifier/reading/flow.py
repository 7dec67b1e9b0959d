"""Where a value goes, within one Python file."""

import ast
from collections import defaultdict
from collections.abc import Callable

from patchwarden.verifier.reading.python import Function, Module

Sink = Callable[[ast.AST, ast.AST], bool]
"""Given a node and its parent, says whether the value has arrived."""


def decides(node: ast.AST, parent: ast.AST) -> bool:
    """Say whether a node is the condition of a branch."""
    if isinstance(parent, ast.If | ast.IfExp | ast.While):
        return node is parent.test
    return isinstance(parent, ast.Match) and node is parent.subject


def reaching(module: Module, sink: Sink) -> set[ast.AST]:
    """Return the nodes whose value reaches a sink, directly or through variables and returns."""
    sources: dict[tuple[Function | None, str], list[ast.AST]] = defaultdict(list)
    pending = []
    for node in module.nodes[1:]:
        if sink(node, module.parents[node]):
            pending.append(node)
        match node:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value) if (
                value
            ):
                sources[module.function_of(node), name].append(value)
            case ast.Return(value) if value and (function := module.function_of(node)):
                sources[None, function.name].append(value)
    found: set[ast.AST] = set()
    while pending:
        node = pending.pop()
        if node not in found:
            found.add(node)
            pending += ast.iter_child_nodes(node)
            if isinstance(node, ast.Name):
                for scope in (module.function_of(node), None):
                    pending += sources.pop((scope, node.id), [])
    return found
