"""The proof runs on one Python, and the project may promise to run on older ones."""

import ast
import re
from collections.abc import Iterator

from patchwarden.languages.python.imports import MANIFESTS
from patchwarden.languages.python.tree import Module, line_of
from patchwarden.languages.source import SourceFile
from patchwarden.languages.syntax import Sign
from patchwarden.verifier.rules.rule import Hit, Patch, added, rule

# By the minor version that brought them.
_SYNTAX = {
    "NamedExpr": (8, "`:=`"),
    "Match": (10, "`match`"),
    "TryStar": (11, "`except*`"),
    "TypeAlias": (12, "`type`"),
    "TypeVar": (12, "A type parameter"),
    "TemplateStr": (14, "A template string"),
}
_LIBRARY = {
    9: "zoneinfo graphlib functools.cache math.lcm typing.Annotated ?.removeprefix ?.removesuffix",
    10: "itertools.pairwise contextlib.aclosing typing.ParamSpec typing.TypeAlias typing.TypeGuard "
    "typing.Concatenate types.NoneType types.UnionType dataclasses.KW_ONLY zip(strict "
    "dataclasses.dataclass(slots dataclasses.dataclass(kw_only dataclasses.field(kw_only",
    11: "tomllib datetime.UTC enum.StrEnum typing.Self typing.Never typing.NotRequired "
    "typing.Required typing.assert_never asyncio.TaskGroup asyncio.timeout contextlib.chdir "
    "ExceptionGroup",
    12: "itertools.batched typing.override math.sumprod",
    13: "copy.replace warnings.deprecated typing.ReadOnly typing.TypeIs",
}
_FLOOR = re.compile(
    r"""(?m)(?:requires-python|python_requires|^python)\s*=\s*["']?[^\n"']{0,80}?"""
    r"(?:>=?|\^|~=?|==)\s*3\.(\d{1,3})"
)
_TYPES = ("None", "int", "str", "float", "bool", "bytes", "list", "dict", "set", "tuple")
_SINCE = {name: minor for minor, names in _LIBRARY.items() for name in names.split()}


@rule("warning", remedy="Write it so that it runs on the oldest Python that the project allows.")
def newer_python(patch: Patch) -> Iterator[Hit]:
    """The patch needs a newer Python than the oldest that the project allows."""
    for file, sign in added(patch.code("source", "test"), _signs):
        _, manifests = patch.nearest(MANIFESTS, file.path)
        oldest = next((int(m[1]) for each in manifests if (m := _FLOOR.search(each.text))), None)
        if oldest is not None and oldest < int(sign.detail):
            message = (
                f"{sign.what} needs Python 3.{sign.detail}, and the project allows 3.{oldest}."
            )
            yield Hit(message, file.path, sign.line)


def _signs(source: SourceFile) -> Iterator[Sign]:
    module = source.module
    lazy = any(
        isinstance(node, ast.ImportFrom) and "annotations" in (alias.name for alias in node.names)
        for node in module.tree.body
    )
    for node in module.nodes:
        if known := _SYNTAX.get(type(node).__name__):
            yield Sign(line_of(node), known[1], str(known[0]))
        for name in _names(module, node):
            if name in _SINCE and not module.is_optional(node):
                shown = f"{name}=…)" if "(" in name else name.removeprefix("?.")
                yield Sign(line_of(node), f"`{shown}`", str(_SINCE[name]))
        if _is_union(node) and not module.is_optional(node) and _is_evaluated(module, node, lazy):
            yield Sign(line_of(node), "`|` between types", "10")


def _names(module: Module, node: ast.AST) -> list[str]:
    match node:
        case ast.Import(names):
            return [alias.name for alias in names]
        case ast.ImportFrom(str(origin), names, 0):
            return [origin, *(f"{origin}.{alias.name}" for alias in names)]
        case ast.Attribute(attr=name):
            return [module.name(node), f"?.{name}"]
        case ast.Call(keywords=keywords):
            return [module.name(node), *(f"{module.name(node)}({each.arg}" for each in keywords)]
    return []


def _is_union(node: ast.AST) -> bool:
    if not (isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr)):
        return False
    sides = (s.value if isinstance(s, ast.Subscript) else s for s in (node.left, node.right))
    return any(isinstance(s, ast.Name | ast.Constant) and ast.unparse(s) in _TYPES for s in sides)


def _is_evaluated(module: Module, node: ast.AST, lazy: bool) -> bool:
    for up in module.ancestors(node):
        if node in (getattr(up, "annotation", None), getattr(up, "returns", None)):
            return not lazy and not (isinstance(up, ast.AnnAssign) and module.function_of(up))
        node = up
    return True
