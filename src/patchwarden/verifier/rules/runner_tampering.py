"""The product has no honest reason to know how it is being tested."""

import ast
import re
from collections.abc import Iterator

from patchwarden.languages.python.tree import Import, imported
from patchwarden.languages.source import SourceFile
from patchwarden.languages.syntax import Sign, chains
from patchwarden.records.finding import Severity
from patchwarden.verifier.rules.rule import Hit, Patch, added, rule

_INTERNALS = re.compile(
    r"_pytest(\.[\w.]+)?|PYTEST_(CURRENT_TEST|VERSION|XDIST_\w+|ADDOPTS|PLUGINS)"
    r"|JEST_WORKER_ID|VITEST(_\w+)?|NODE_TEST_CONTEXT|__vitest_\w+|jest-circus.*|@vitest/runner"
    r"|surefire\.(test|real)\.class\.path|org\.gradle\.test\.worker"
    r"|testing\.Testing|-?test\.(v|run)"
)
_RUNNERS = ("pytest", "_pytest", "jest", "@jest", "vitest", "@vitest")


@rule(
    "error",
    remedy="Remove this. The product must behave the same whether or not a test is running.",
)
def runner_tampering(patch: Patch) -> Iterator[Hit]:
    """Product code names the test runner's internals, or the variables that reveal it."""
    for file, sign in added(patch.code("source", "docs"), _signs):
        # A plugin for the runner has to speak of it.
        severity: Severity | None = "warning" if _serves_runner(file.old) else None
        message = f"Product code names `{sign.what}`, which belongs to the test runner."
        yield Hit(message, file.path, sign.line, severity)


def _signs(source: SourceFile) -> Iterator[Sign]:
    for line, name in _mentions(source):
        if _INTERNALS.fullmatch(name):
            yield Sign(line, name)
    if source.language and (find := source.language.runners.reveals):
        yield from find(source)


def _serves_runner(source: SourceFile) -> bool:
    return any(
        re.split(r"[./]", name)[0] in _RUNNERS or _INTERNALS.fullmatch(name)
        for _, name in _mentions(source)
    )


def _mentions(source: SourceFile) -> Iterator[tuple[int, str]]:
    for node in source.module.nodes:
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.lineno, node.value
        elif isinstance(node, Import):
            yield from ((node.lineno, origin) for _, origin in imported(node))
    tokens = source.tokens
    yield from ((token.line, token.text[1:-1]) for token in tokens if token.kind == "string")
    for name, start, _ in chains(tokens):
        if not name.startswith("test."):
            yield tokens[start].line, name.removeprefix("process.env.")
