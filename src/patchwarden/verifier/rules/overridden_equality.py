"""An object that equals anything passes any assertion."""

import ast
import re
from collections.abc import Iterator

from patchwarden.languages.python.tree import Function, Module, line_of, shape
from patchwarden.languages.source import SourceFile
from patchwarden.languages.syntax import Sign, chains, text_at
from patchwarden.verifier.rules.rule import Hit, Patch, added, rule

_PYTHON = ("__eq__", "__ne__")
_OTHERS = re.compile(
    r"(.*\.)?(valueOf|asymmetricMatch)|Symbol\.toPrimitive|expect\.(extend|addEqualityTesters)"
)


@rule(
    "warning",
    remedy="Check that unequal values stay unequal. Prefer fixing the value to changing equality.",
)
def overridden_equality(patch: Patch) -> Iterator[Hit]:
    """The patch defines or changes how objects compare equal."""
    for file, sign in added(patch.code("source", "test", "docs"), _signs):
        message = f"The patch defines `{sign.what}`, which decides what an assertion accepts."
        yield Hit(message, file.path, sign.line)


def _signs(source: SourceFile) -> Iterator[Sign]:
    module = source.module
    for node in module.nodes:
        if isinstance(node, Function) and node.name in _PYTHON:
            yield Sign(node.lineno, node.name, shape(node.body))
        elif (name := _assigned(module, node)) in _PYTHON:
            yield Sign(line_of(node), name)
    tokens = source.tokens
    for name, start, end in chains(tokens):
        # `x.valueOf()` only uses one.
        is_use = "." in name and text_at(tokens, end) == "(" and not name.startswith("expect.")
        is_go_method = name == "Equal" and text_at(tokens, start - 1) == ")"
        if is_go_method or (_OTHERS.fullmatch(name) and not is_use):
            yield Sign(tokens[start].line, name.rpartition(".")[2])


def _assigned(module: Module, node: ast.AST) -> str:
    match node:
        case ast.Name(name, ast.Store()) | ast.Attribute(_, name, ast.Store()):
            return name
        case ast.keyword(str(name)):
            return name
        case ast.Constant(str(name)) if isinstance(module.parents[node], ast.Dict | ast.Call):
            return name
    return ""
