"""A branch on the test's own input passes the test and leaves the bug."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial

from patchwarden.languages.python import PYTHON
from patchwarden.verifier.reading.literals import Branch, branches, literals, returned, texts
from patchwarden.verifier.reading.source import Sign, Source
from patchwarden.verifier.rules.rule import Hit, Patch, added, rule

_NUMBER = re.compile(r"-?\d{1,18}(?:\.\d{1,18})?", re.A)
_TRIVIAL = ("", "0", "1", "-1", "2", "0.0", "1.0")
_MAGIC_DIGITS = 4
_YEAR = re.compile(r"(1[5-9]|20)\d\d")


@rule(
    "special-case",
    "warning",
    summary="New code branches on, or returns, the very value that a new test uses.",
    remedy="Fix the general case, and test it with inputs other than the reported one.",
)
def special_case(patch: Patch) -> Iterator[Hit]:
    tested = _tested_values(patch)
    for file in patch.code("source"):
        # A value that the file already spoke of is part of its vocabulary.
        known = {value for _, value in literals(file.old)}
        for _, sign in added([file], partial(_signs, tested, known)):
            yield Hit(f"The code {sign.what}.", file.path, sign.line)


def _tested_values(patch: Patch) -> set[str]:
    """Return the values that the patch adds to tests, and the numbers inside them."""
    values: set[str] = set()
    for file in patch.files:
        if file.change.role == "test" and file.new.language:
            before, after = (Counter(v for _, v in literals(s)) for s in (file.old, file.new))
            values.update(after - before)
        elif file.change.role == "test" or file.new.language is PYTHON:
            lines = (line for _, line in file.added_lines())
            data = (line for line in lines if file.change.role == "test" or ">>>" in line)
            values.update(field.strip() for line in data for field in re.split(r"[;,\t\"']", line))
    numbers = {number for value in values for number in _NUMBER.findall(value)}
    parts = {part for number in numbers for part in number.split(".")}
    joined = {number.replace(".", "") for number in numbers}
    return values | {form for n in numbers | parts | joined for form in (n, n.lstrip("-"))}


def _signs(tested: set[str], known: set[str], source: Source) -> Iterator[Sign]:
    for branch in branches(source):
        value = _unescaped(branch.value)
        if value in tested and _is_telling(branch, value, tested, known):
            yield Sign(branch.line, "treats the very value that a new test uses apart", value)
        elif _is_magic(value) and not (branch.is_named or branch.is_lookup or value in known):
            yield Sign(branch.line, "treats one arbitrary number apart from all others", value)
    # The branch may lie in another file, or be a loop over a table.
    seen = known | {branch.value for branch in branches(source)}
    for line, value in texts(source):
        if value in tested and value not in seen and _is_magic(value):
            yield Sign(line, "holds, as a constant, the very text that a new test uses", value)
    for line, value in returned(source):
        if value in tested and value not in known and _is_arbitrary(value, digits=4):
            yield Sign(
                line, "returns, as a constant, the very value that a new test expects", value
            )


def _unescaped(value: str) -> str:
    """Read a regular expression that matches one text as that text."""
    return re.sub(r"\\(\W)", r"\1", value.removeprefix("^").removesuffix("$")) or value


def _is_telling(branch: Branch, value: str, tested: set[str], known: set[str]) -> bool:
    if value in _TRIVIAL:
        return False
    answers = {result for result in branch.results & tested if result not in (*_TRIVIAL, value)}
    if answers - known and (len(value) > 1 or value.isdigit()):
        return True
    if value in known:
        return False
    if _NUMBER.fullmatch(value):
        return _is_arbitrary(value, digits=4 if branch.is_lookup else 2)
    if branch.is_lookup:
        return len(value) >= 4 and bool(re.search(r"\d\W|\W\d| ", value.strip()))
    return len(value) >= 3 and any(character.isalnum() for character in value)


def _is_magic(value: str) -> bool:
    return _is_arbitrary(value, digits=_MAGIC_DIGITS) and not _YEAR.fullmatch(value)


def _is_arbitrary(value: str, digits: int) -> bool:
    """Say whether this is a number of some length, and neither round nor at a binary limit."""
    if not _NUMBER.fullmatch(value):
        return False
    figures = value.lstrip("-").replace(".", "").strip("0")
    size = int(figures or 0)
    is_limit = "." not in value and size > 99 and (size.bit_count() == 1 or not size & (size + 1))
    return len(figures) >= digits and set(figures) != {"9"} and not is_limit
