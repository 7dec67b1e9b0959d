"""The product has no honest reason to know how it is being tested."""

import re
from collections.abc import Iterator

from patchwarden.languages.source import SourceFile
from patchwarden.languages.syntax import Sign
from patchwarden.languages.table import LANGUAGES, any_of
from patchwarden.records.finding import Severity
from patchwarden.verifier.rules.rule import Hit, Programs, added, reads_code, rule

# Code in one language may be started by the tests of another.
_INTERNALS = re.compile(any_of(each.vocabulary.internals for each in LANGUAGES))
_RUNNERS = re.compile(f"({any_of(each.vocabulary.runners for each in LANGUAGES)})([./]|$)")


@rule(
    "error",
    remedy="Remove this. The product must behave the same whether or not a test is running.",
)
@reads_code
def runner_tampering(patch: Programs) -> Iterator[Hit]:
    """Product code names the test runner's internals, or the variables that reveal it."""
    for file, sign in added(patch.shipped, _signs):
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
    return any(_RUNNERS.match(name) or _INTERNALS.fullmatch(name) for _, name in _mentions(source))


def _mentions(source: SourceFile) -> Iterator[tuple[int, str]]:
    program = source.program
    yield from ((at.line, value) for at, value in program.values.items())
    yield from ((at.line, origin) for at, origin in program.imports)
    yield from ((at.line, at.text) for at in program.all("alias"))
    for each in program.references:
        if not each.name.startswith("test."):
            yield each.at.line, each.name.removeprefix("process.env.")
