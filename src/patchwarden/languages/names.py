"""Finding the tests that a model means. It cannot run them, and so has never seen their ids."""

import posixpath
import re
from collections.abc import Collection

from patchwarden.languages.table import is_code

_BETWEEN = re.compile(r"::| [>\u203a] ")
# Rows follow a function's name in brackets or after a slash, and a title in words after a space.
_FUNCTION = re.compile(r"[\w:.]+(?=[\[/])")
_ROW_OF_TITLE = re.compile(r"(?= / | #\d+$)")
# Runners differ in these, and Go turns a space into an underscore.
_FILLER = re.compile(r"[\s_:>\u203a/.\[\]`'\"]+|\(\)|(?<=\w)#")
_CLASS_OF_FILE = re.compile(r"\b(\w+)\.(?:java|kt|groovy|scala)$")
_PLACEHOLDER = re.compile(r"%[psdifjo#$]|\$\{[^}]*\}|\$[\w.]+")
_REASON = re.compile(r"`|[;:] | [-\u2013\u2014] | \(")
_REMARK = re.compile(r"`|[,;:] | [-\u2013\u2014] | \(")


def split_name(name: str) -> tuple[str, str]:
    """Return the file and the test of `file::test`. Either may be empty."""
    first, *rest = _BETWEEN.split(name, maxsplit=1)
    file = first.strip("`'\" ").removeprefix("./").lstrip("/")
    return (file, "".join(rest).strip()) if is_code(file) else ("", name)


def without_row(test: str) -> str:
    """Return a test's name without its parameters or its subtest."""
    function = _FUNCTION.match(test)
    return function[0] if function else _ROW_OF_TITLE.split(test)[0]


def covers(name: str, test_id: str) -> bool:
    """Say whether a name means this test, its suite or the test whose row it is; not its file."""
    file, test = split_name(name)
    place, _, title = test_id.partition("::")
    pieces = [_key(piece) for piece in _PLACEHOLDER.split(test)]
    if not any(pieces) or (file and not _is_at(file, place)):
        return False
    stem = without_row(title)
    # On the JVM an id leaves out the class that its file is named after.
    titles = [*_CLASS_OF_FILE.findall(place), *_BETWEEN.split(stem)]
    parts = [*titles, *filter(None, title.removeprefix(stem).split("/"))]
    spellings = (
        _key("".join(parts[first:last]))
        for first in range(len(titles))
        for last in range(first + 1, len(parts) + 1)
    )
    return any(_fits(pieces, spelling) for spelling in spellings)


def named_among(ids: Collection[str], lines: Collection[str]) -> set[str]:
    """Return those of the existing tests that a model's closing lines name."""
    names = set()
    for line in lines:
        file, rest = split_name(line.strip("`"))
        # A line may go on to a second name, or to a reason. And nobody can foresee a row's id.
        for test in (rest, *_REMARK.split(rest)):
            name = f"{file}::{test}" if file and not split_name(test)[0] else test
            place, test = split_name(name)
            names |= {name, f"{place}::{without_row(test)}".removeprefix("::")}
    return {test for test in ids if test in lines or any(covers(name, test) for name in names)}


def marked_among(ids: Collection[str], lines: Collection[str]) -> set[str]:
    """Return those of a model's own tests that its lines name. Here a row means only that row."""
    found: set[str] = set()
    for line in (each.strip("`") for each in lines):
        names = (line, *(line[: cut.start()] for cut in reversed([*_REASON.finditer(line)])))
        matches = ({test for test in ids if test == n or covers(n, test)} for n in names)
        found |= next(filter(None, matches), set())
    return found


def _is_at(file: str, place: str) -> bool:
    """An id starts with its file, from some folder or other, or with its package."""
    ends = f"/{file}".endswith(f"/{place}") or f"/{place}".endswith(f"/{file}")
    return ends or place == (posixpath.dirname(file) or ".")


def _fits(pieces: list[str], spelling: str) -> bool:
    """Between two pieces stood a placeholder of a table's title, which any text can fill."""
    first, *others = pieces
    if not others or not spelling.startswith(first):
        return spelling == first
    rest = spelling.removeprefix(first)
    for piece in others[:-1]:
        if (start := rest.find(piece)) < 0:
            return False
        rest = rest[start + len(piece) :]
    return rest.endswith(others[-1])


def _key(text: str) -> str:
    return _FILLER.sub("", text).casefold()
