"""What pytest and unittest read into a piece of Python."""

import ast
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from patchwarden.languages.python.syntax import UNPARSED
from patchwarden.languages.python.tree import (
    Function,
    Module,
    bound_by,
    is_main_guard,
    line_of,
    shape,
)
from patchwarden.languages.syntax import Sign

if TYPE_CHECKING:
    from patchwarden.languages.source import SourceFile

BUILT_IN_FIXTURES = frozenset(
    {
        *("cache", "capfd", "capfdbinary", "caplog", "capsys", "capsysbinary", "capteesys"),
        *("doctest_namespace", "monkeypatch", "pytestconfig", "pytester", "record_property"),
        *("record_testsuite_property", "recwarn", "request", "subtests", "testdir", "tmp_path"),
        *("tmp_path_factory", "tmpdir", "tmpdir_factory", "mocker", "event_loop", "benchmark"),
    }
)
_STOPS = re.compile(
    r"pytest\.(skip|xfail|importorskip|exit)(\.Exception)?|.*\.(skipTest|add_?marker|applymarker)"
    r"|(.*\.)?SkipTest|sys\.exit|os\._exit|exit|quit|SystemExit"
)
_PATCHES = re.compile(
    r"(.*\.)?(setattr|delattr|__setattr__|setitem|delitem|__dict__\.(update|pop|clear))"
    r"|(.*\.)?(mock|mocker)\.patch(\.object|\.multiple|\.dict)?"
)
_DYNAMIC = ("globals", "locals", "vars", "exec", "eval", "sys.modules", UNPARSED)


class Fixture:
    """The name that tests ask for a fixture by, and whether they get it unasked."""

    def __init__(self, function: Function, decorator: ast.expr) -> None:
        call = decorator if isinstance(decorator, ast.Call) else None
        options = {keyword.arg: keyword.value for keyword in call.keywords} if call else {}
        name, autouse = options.get("name"), options.get("autouse", ast.Constant(False))
        self.name = str(name.value) if isinstance(name, ast.Constant) else function.name
        is_off = isinstance(autouse, ast.Constant) and not autouse.value
        is_computed = None in options or (name and not isinstance(name, ast.Constant))
        self.may_be_automatic = bool(is_computed or not is_off)


def fixture_of(module: Module, node: ast.AST) -> Fixture | None:
    """Return the fixture that a node defines, if it defines one."""
    if isinstance(node, Function):
        for decorator in node.decorator_list:
            if module.name(decorator).endswith("fixture"):
                return Fixture(node, decorator)
    return None


def stops(name: str) -> bool:
    """Say whether using this dotted name skips a test or ends the run."""
    return bool(_STOPS.fullmatch(name))


def patches(name: str) -> bool:
    """Say whether calling this dotted name replaces part of another object."""
    return bool(_PATCHES.fullmatch(name))


def interferes(module: Module, node: ast.AST) -> bool:
    """Say whether running a node can skip or replace what comes after it."""
    for part in executed(node):
        names = module.meanings(part)
        if any(stops(name) or patches(name) or name in _DYNAMIC for name in names):
            return True
    return False


def executed(node: ast.AST) -> Iterator[ast.AST]:
    """Yield what runs when a node does: not the bodies of its functions, nor a main guard's."""
    pending = [node]
    while pending:
        part = pending.pop()
        yield part
        if isinstance(part, Function | ast.Lambda):
            pending.append(part.args)
        elif isinstance(part, ast.ClassDef):
            pending += [*part.bases, *part.keywords, *part.body]
        elif isinstance(part, ast.If) and is_main_guard(part):
            pending += part.orelse
        else:
            pending += ast.iter_child_nodes(part)


def runner_hooks(source: "SourceFile") -> Iterator[Sign]:
    """Find the ways in which code other than a conftest.py enlists with pytest."""
    module, builds = source.module, source.path.endswith("setup.py")
    for node in module.nodes:
        if "pytest_plugins" in bound_by(node) and not source.path.endswith("conftest.py"):
            yield Sign(line_of(node), "loads a pytest plugin", shape(module.parents[node]))
        text = node.value if builds and isinstance(node, ast.Constant) else None
        if isinstance(text, str) and re.search(r"\bpytest11\b", text):
            yield Sign(line_of(node), "registers a pytest plugin")
