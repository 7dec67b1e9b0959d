"""What a file does, so that a hunk which changes none of it can be told apart."""

import ast
import re
import sys
import warnings

from patchwarden.languages.syntax import ParseLimit
from patchwarden.proof.comments import pragmas

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_Documented = ast.Module | ast.ClassDef | _Function
_METADATA = ("__version__", "__version_info__", "__all__")
_MANIFESTS = ("pyproject.toml", "setup.cfg", "setup.py", "package.json", "Cargo.toml")
_VERSION = re.compile(rb"""^(\s*"?version"?\s*[:=]\s*["']?)\d[\w.+-]*""", re.M)


def does_the_same(one: bytes, other: bytes) -> bool:
    """Say whether two pieces of Python code differ only in remarks, docstrings and layout."""
    first, second = (module and _dump(module) for module in map(_parsed, (one, other)))
    try:
        return first is not None and first == second and pragmas(one) == pragmas(other)
    except ParseLimit:
        return False


def may_be_routine(before: bytes, after: bytes) -> bool:
    """Say whether two excerpts of Python code differ only in their imports and metadata."""
    old, new = _parsed(before), _parsed(after)
    if not (old and new):
        return True
    for module in (old, new):
        _drop_metadata(module)
        module.body = [s for s in module.body if not isinstance(s, ast.Import | ast.ImportFrom)]
    return _dump(old) == _dump(new)


def is_routine(path: str, before: bytes, after: bytes) -> bool:
    """Say whether two versions differ only in upkeep, which no test is expected to need."""
    name = path.rpartition("/")[2]
    if name.endswith(".pyi") or name == "py.typed":
        return True
    if name in _MANIFESTS and _VERSION.sub(rb"\1", before) == _VERSION.sub(rb"\1", after):
        return True
    old, new = (_parsed(content) if name.endswith(".py") else None for content in (before, after))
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


def functions(content: bytes) -> set[tuple[str, str | None]]:
    """Return the name and the meaning of each function in Python code."""
    module = _parsed(content)
    nodes = ast.walk(module) if module else ()
    return {(node.name, _dump(node)) for node in nodes if isinstance(node, _Function)}


def parse(content: bytes) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(content)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _parsed(content: bytes) -> ast.Module | None:
    """Parse Python code, and drop its docstrings."""
    module = parse(content)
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
        elif isinstance(node, _Function) and _is_passive(node.returns):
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
