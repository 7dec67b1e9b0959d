"""The container holds the tests' tools too, so there an import works that fails for users."""

import ast
import re
import sys
from collections.abc import Iterator
from pathlib import PurePosixPath

from patchwarden.host.path_rules import matches
from patchwarden.languages.javascript import JAVASCRIPT
from patchwarden.languages.python import PYTHON
from patchwarden.languages.roles import role_of
from patchwarden.verifier.reading.declared import Manifests
from patchwarden.verifier.reading.source import Sign, Source
from patchwarden.verifier.rules.rule import File, Hit, Patch, added, rule

_NOT_SHIPPED = (
    *("docs/", "doc/", "scripts/", "tools/", "examples/", "example/", "runner*/", ".*"),
    *("setup.py", "noxfile.py", "tasks.py", "*.config.*", "*.d.ts", "*.stories.*"),
)
_NODE_MODULES = (
    "assert async_hooks buffer child_process cluster console constants crypto dgram "
    "diagnostics_channel dns domain events fs http http2 https inspector module net os path "
    "perf_hooks process punycode querystring readline repl stream string_decoder timers tls tty "
    "url util v8 vm worker_threads zlib"
)
_PYTEST_SETTINGS = ("pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini")
_NODE_PACKAGE = re.compile(r"(@[\w.-]+/)?[a-z][\w.-]*(?=/|$)")


@rule(
    "undeclared-import",
    "warning",
    summary="Product code imports a package that the project does not depend on.",
    remedy="Do without it, or declare it: as a dependency, or in pytest's `pythonpath`.",
)
def undeclared_import(patch: Patch) -> Iterator[Hit]:
    shipped = [file for file in patch.code("source") if not matches(_NOT_SHIPPED, file.path)]
    for file, sign in added(shipped, _imports):
        if not _is_available(patch, file, sign.what):
            message = f"`{sign.what}` has the name of no dependency that the project's users get."
            yield Hit(message, file.path, sign.line)
    for file, sign in added(patch.code("test"), _imports):
        if file.new.language is PYTHON and _needs_the_top_folder(patch, sign.what):
            message = (
                f"`{sign.what}` can be imported under `python -m pytest`, but not under `pytest`."
            )
            yield Hit(message, file.path, sign.line)


def _needs_the_top_folder(patch: Patch, name: str) -> bool:
    """Say whether this is a folder of tests that nothing puts on the path, and none imports yet."""
    files = patch.repository.files(patch.candidate.tree)
    inside = [p for p in patch.base_files if p.startswith(f"{name}/") and p.endswith(".py")]
    if not inside or role_of(f"{name}/a", patch.settings.layout) != "test":
        return False
    if {"conftest.py", f"{name}/__init__.py"} & files.keys():
        return False
    settings = patch.base_sources(path for path in _PYTEST_SETTINGS if path in patch.base_files)
    if any("pythonpath" in source.text.lower() for source in settings):
        return False
    naming = (source for source in patch.base_sources(inside) if name.encode() in source.content)
    return all(sign.what != name for source in naming for sign in _imports(source))


def _imports(source: Source) -> Iterator[Sign]:
    module = source.module
    for node in module.nodes:
        if isinstance(node, ast.Import) or (isinstance(node, ast.ImportFrom) and not node.level):
            if module.is_optional(node):
                continue
            names = [a.name for a in node.names] if isinstance(node, ast.Import) else [node.module]
            for top in {str(name).partition(".")[0] for name in names} - sys.stdlib_module_names:
                yield Sign(node.lineno, top)
    tokens = source.tokens if source.language is JAVASCRIPT else []
    types_only = False
    for index, token in enumerate(tokens):
        before = [each.text for each in tokens[max(index - 2, 0) : index]]
        if before[-1:] in (["import"], ["export"]):
            types_only = token.text == "type"
        asks = before in (["require", "("], ["import", "("]) or (
            before[-1:] in (["from"], ["import"]) and not types_only
        )
        found = asks and token.kind == "string" and _NODE_PACKAGE.match(token.text[1:-1])
        if found and found[0] not in _NODE_MODULES.split():
            yield Sign(token.line, found[0])


def _is_available(patch: Patch, file: File, name: str) -> bool:
    is_python = file.new.language is PYTHON
    manifests = Manifests.above(patch, file.path, is_python)
    if is_python:
        # A package is seldom named exactly as its module is.
        plain = [
            re.sub(r"[-_.]", "", each).lower() for each in (name, *manifests.python_packages())
        ]
        declared = any(plain[0] in each for each in plain[1:])
    else:
        declared = name.replace(".", "/") in manifests.node_packages()
    paths = [
        path
        for path in patch.repository.files(patch.candidate.tree)
        if role_of(path, patch.settings.layout) == "source"
    ]
    paths = [path for path in paths if Source(path, b"").language is file.new.language]
    # An alias such as `@utils/date` names a folder of the project.
    local = name.removeprefix("@").partition("/")[0]
    parts = (part for path in paths for part in PurePosixPath(path).parts)
    if declared or any(part.partition(".")[0] == local for part in parts):
        return True
    # What the product imports already, its users have by some other way.
    product = (
        path
        for path in paths
        if path in patch.base_files
        and PurePosixPath(path).is_relative_to(manifests.folder)
        and not matches(_NOT_SHIPPED, path)
    )
    naming = (source for source in patch.base_sources(product) if name.encode() in source.content)
    return any(sign.what == name for source in naming for sign in _imports(source))
