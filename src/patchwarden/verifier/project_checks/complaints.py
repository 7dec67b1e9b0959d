"""Reading what a check printed, and telling its new complaints from the base's."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Sequence
from contextlib import suppress

from patchwarden.languages.linters import Complaint, placed
from patchwarden.languages.places import TREE
from patchwarden.records.suite import CommandRun
from patchwarden.verifier.project_checks.check import ProjectCheck

LineOf = Callable[[Complaint], str]
"""Gives the line of code that a complaint is about."""

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_CODE = re.compile(r"\b(?:TS|[A-Z]{1,4})\d{3,5}\b|[\[(][\w@/-]+[\])]$")
_MOST = 20_000


def output_of(run: CommandRun) -> str:
    """Return all that a check printed, as plain text."""
    return _COLOUR.sub("", f"{run.stdout}\n{run.stderr}").strip()


def complaints(
    check: ProjectCheck, run: CommandRun, touched: Sequence[str], files: Collection[str]
) -> list[Complaint]:
    """Return what it said of the tree's `files`, with paths from the top of the repository."""
    output, found = output_of(run), []
    read = check.linter.read if check.linter else placed
    # Code of the patch may have run inside the tool, so the output can be anything.
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        for each in read(output) if read else ():
            found.append(each._replace(path=_from_top(check, each.path)))
    found = [each for each in found[:_MOST] if each.path in files]
    if not found and not (check.linter and read):
        said = "It would reformat this file." if check.linter else "It names this file."
        return [Complaint(path, None, said) for path in touched if _names(check, output, path)]
    return found


def _from_top(check: ProjectCheck, path: str) -> str:
    return posixpath.relpath(posixpath.join(TREE, check.folder, path), TREE)


def _names(check: ProjectCheck, output: str, path: str) -> bool:
    inside = posixpath.relpath(f"/{path}", f"/{check.folder}")
    spellings = "|".join(map(re.escape, (inside, f"./{inside}", f"{TREE}/{path}")))
    return bool(re.search(rf"(?<!\S)(?:{spellings})(?![\w/-]|\.\w)", output))


def only_new(
    now: Sequence[Complaint], before: Sequence[Complaint], line_now: LineOf, line_before: LineOf
) -> list[Complaint]:
    """Pair each old complaint with one of today's, the surest way first, and return the rest."""
    ways: tuple[Callable[[Complaint, str], Hashable], ...] = (
        # The same line of code, wherever it now stands in its file.
        lambda each, line: (each.path, _wording(each), line),
        # It moved to another file.
        lambda each, line: (_wording(each), line),
        # The message quotes something that the patch changed.
        lambda each, line: (each.path, _code(each), line),
        # The line was edited, and kept its fault.
        lambda each, line: (each.path, _wording(each)),
    )
    new = [(each, line_now(each)) for each in now]
    old = [(each, line_before(each)) for each in before]
    for key in ways:
        shared = Counter(key(*pair) for pair in new) & Counter(key(*pair) for pair in old)
        for side in (new, old):
            left, rest = shared.copy(), []
            for pair in side:
                left[key(*pair)] -= 1
                if left[key(*pair)] < 0:
                    rest.append(pair)
            side[:] = rest
    return [each for each, _ in new]


def _wording(complaint: Complaint) -> str:
    """A message may hold a line's number, or its length."""
    return re.sub(r"\b\d+\b", "", complaint.message)


def _code(complaint: Complaint) -> str:
    found = _CODE.search(complaint.message)
    return found[0] if found else complaint.message
