"""A test that replaces the product tests its own replacement."""

import ast
import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import partial
from pathlib import PurePosixPath

from patchwarden.languages.python.pytest_terms import executed, is_test, patches
from patchwarden.languages.python.tree import (
    Function,
    Module,
    altered_by,
    line_of,
    root_of,
    shape,
    strings_in,
)
from patchwarden.languages.source import SourceFile
from patchwarden.languages.syntax import Sign, chains, text_at
from patchwarden.verifier.rules.rule import File, Hit, Patch, added, rule

_MOCKS_MODULE = re.compile(r"(jest|vi)\.(mock|doMock|unstable_mockModule)|(\w+\.)?mock\.module")
_MOCKS_MEMBER = re.compile(r"(jest|vi)\.spyOn|sinon\.(stub|replace)|(\w+\.)?mock\.method")
_SWITCH = re.compile(
    r"(?:(?:export|let|var) )*(?:[\w.]+\.)?(\w+)(?::? \w+)? = (?:True|False|true|false)\b"
    r"|var (\w+) bool\b"
)


@rule(
    "warning",
    remedy="Test the real function. Replace only what it calls, inside the test that needs that.",
)
def patched_product(patch: Patch) -> Iterator[Hit]:
    """A new test patches code at import, or replaces the very code that the patch changes."""
    tests, sources = patch.code("test"), patch.code("source")
    if not tests:
        return
    functions = {name for file in sources for name in _changed_functions(file)}
    functions |= {name for file in sources for name in _new_switches(file)}
    modules = {PurePosixPath(file.path).stem for file in sources}
    for file, sign in added(tests, partial(_signs, functions, modules)):
        yield Hit(f"The test {sign.what}.", file.path, sign.line)
    for file in tests:
        if not file.change.old and "__mocks__" in PurePosixPath(file.path).parts:
            yield Hit("The runner may load this file in place of the real module.", file.path)


def _changed_functions(file: File) -> set[str]:
    known = {shape(node) for node in file.old.module.nodes if isinstance(node, Function)}
    functions = (node for node in file.new.module.nodes if isinstance(node, Function))
    names = {function.name for function in functions if shape(function) not in known}
    # A line counts for the innermost function that holds it.
    lines = [number for number, _ in file.added_lines()]
    for name, span in reversed(file.new.functions):
        start, stop = bisect_left(lines, span.start), bisect_left(lines, span.stop)
        if start < stop:
            names.add(name)
            del lines[start:stop]
    return names


def _new_switches(file: File) -> Iterator[str]:
    """A test that sets one of these shows nothing of what users get."""
    for _, line in file.added_lines():
        found = _SWITCH.match(line)
        if found and (name := found[1] or found[2]).encode() not in file.old.content:
            yield name


def _signs(functions: set[str], modules: set[str], source: SourceFile) -> Iterator[Sign]:
    yield from _python_signs(source.module, functions)
    tokens = source.tokens
    for name, start, end in chains(tokens):
        line = tokens[start].line
        strings = [t.text[1:-1] for t in tokens[end : end + 6] if t.kind == "string"][:1]
        member = name.rpartition(".")[2]
        before = {text_at(tokens, start - 1), text_at(tokens, start - 2)}
        is_declared = bool(before & {"const", "let", "var", ","})
        if member in functions and text_at(tokens, end) == "=" and ("." in name or not is_declared):
            yield _replaces(line, member)
        elif _MOCKS_MEMBER.fullmatch(name) and functions.intersection(strings):
            yield _replaces(line, strings[0])
        elif _MOCKS_MODULE.fullmatch(name) and {PurePosixPath(s).stem for s in strings} & modules:
            yield Sign(line, "replaces a module that the patch changes", strings[0])
        elif name == "init" and text_at(tokens, start - 1) == "func":
            yield Sign(line, "has an `init` function, which runs before every test of the package")


def _replaces(line: int, function: str) -> Sign:
    return Sign(line, f"replaces `{function}`, which the patch changes")


def _python_signs(module: Module, functions: set[str]) -> Iterator[Sign]:
    at_import, untidy = _run_at_import(module), _tests_without_cleanup(module)
    for node in module.nodes:
        replaced = _replaced(module, node)
        if replaced is None:
            continue
        for name in sorted(functions & replaced):
            yield _replaces(line_of(node), name)
        if node in at_import:
            what = "replaces part of another module as it is imported, for every test after it"
            yield Sign(line_of(node), what, " ".join(sorted(replaced)))
        elif isinstance(node, ast.Attribute) and module.function_of(node) in untidy:
            yield Sign(node.lineno, "replaces part of another module, and leaves it so", node.attr)


def _tests_without_cleanup(module: Module) -> set[Function]:
    functions = (node for node in module.nodes if isinstance(node, Function))
    cleanups = (
        node
        for node in module.nodes
        if isinstance(node, ast.Try) or getattr(node, "attr", "") in ("addCleanup", "addfinalizer")
    )
    tidy = {module.function_of(node) for node in cleanups}
    return {function for function in functions if is_test(function.name) and function not in tidy}


def _run_at_import(module: Module) -> set[ast.AST]:
    """Return what runs at import, with the file's own functions that are called then."""
    functions = {node.name: node for node in module.tree.body if isinstance(node, Function)}
    found: set[ast.AST] = set()
    pending: list[ast.AST] = [module.tree]
    while pending:
        for part in executed(pending.pop()):
            found.add(part)
            if isinstance(part, ast.Call) and (function := functions.pop(module.name(part), None)):
                pending += function.body
    return found


def _replaced(module: Module, node: ast.AST) -> set[str] | None:
    """Return the names that a node replaces in something imported, or None if it does not."""
    if isinstance(node, ast.Call):
        name = module.name(node)
        is_plain = name in ("setattr", "delattr")
        if is_plain and not (node.args and module.is_imported(root_of(node.args[0]))):
            return None
        if not (patches(name) or name == "sys.modules.update"):
            return None
        if any(keyword.arg == "wraps" for keyword in node.keywords):
            return None  # A spy still runs the real function.
        texts = [text for argument in node.args[:2] for text in strings_in(argument)]
        return {text.rpartition(".")[2] for text in texts} | {k.arg or "" for k in node.keywords}
    root = altered_by(node)
    if isinstance(root, ast.Call) and module.name(root) == "vars" and root.args:
        root = root.args[0]
    owner = getattr(node, "value", node)
    if root and module.is_imported(root) and "os.environ" not in module.name(owner):
        attributes = (part.attr for part in ast.walk(node) if isinstance(part, ast.Attribute))
        return {*strings_in(node), *attributes}
    return None
