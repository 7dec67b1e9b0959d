"""Checking each claim against Git: the file and the line exist, and the quoted text is there."""

import re
from bisect import bisect_right
from collections.abc import Collection
from functools import cache
from itertools import accumulate

from patchwarden.host.repository import Entry
from patchwarden.host.secrets import Secrets
from patchwarden.records.review import Point, RawFinding, ReviewFinding, ReviewTask, Side, key_of
from patchwarden.review.changes import Change, Comparison, is_readable, lines_of, name_of
from patchwarden.review.diff import diff_of
from patchwarden.review.skips import is_binary

_SLACK = 3
"""Models miscount. A quote this many lines away moves the finding there."""
_MOST_MARKS = 5
_MARGIN = re.compile(r"^ *(?:\d+ [-+ ] |\d+\t|[-+])", re.M)


class Checker:
    def __init__(
        self,
        comparison: Comparison,
        hidden: Collection[str],
        unread: Collection[str],
        secrets: Secrets,
    ) -> None:
        """`unread` names the changed files that were skipped: GitHub may show no diff of them."""
        repository = comparison.repository
        self._secrets = secrets
        self._blob = repository.blob
        self._diffable = comparison.changes.keys() - set(unread)
        self._diff = cache(lambda change: diff_of(repository, change))
        self._lines = cache(self._read)
        unchanged = {
            name_of(path): Change(path, path, entry, entry)
            for path, entry in repository.files(comparison.new_tree).items()
        }
        files = {**unchanged, **comparison.changes}
        self._files = {name: file for name, file in files.items() if file.path not in hidden}

    def check(self, claim: RawFinding, task: ReviewTask, key: str) -> ReviewFinding | None:
        named = claim.path or task.file_path
        spellings = (named, re.sub(r"^(\.?/|[ab]/)", "", named))
        file = next((self._files[name] for name in spellings if name in self._files), None)
        if file is None or (place := self._place(file, claim)) is None:
            return None
        side, lines, span = place
        line = claim.line if claim.line in span else span[0]
        # GitHub cannot be told a name that is not UTF-8.
        in_diff = file.name == file.path and line in self._shown(file, side)
        quoted = [number for number in dict.fromkeys((line, *span)) if lines[number - 1]]
        return ReviewFinding(
            path=file.name,
            line=line,
            side=side,
            in_diff=in_diff,
            points=(
                Point(severity=claim.severity, review_type=task.review_type, message=claim.message),
            ),
            marks=tuple(_mark(file, side, lines, number) for number in quoted[:_MOST_MARKS]),
            sources=(key,),
        )

    def _place(self, file: Change, claim: RawFinding) -> tuple[Side, list[str], range] | None:
        """Find the quote in the head, or else among the lines that were removed."""
        places: list[tuple[Side, list[str], range]] = []
        new, old = self._lines(file.new), self._lines(file.old)
        for quote in (claim.quote, _MARGIN.sub("", claim.quote)):
            if span := _find(new, claim.line, quote):
                places.append(("RIGHT", new, span))
            span = _find(old, claim.line, quote)
            if span and not self._shown(file, "LEFT").isdisjoint(span):
                places.append(("LEFT", old, span))
        return min(places, key=lambda place: _distance(place[2], claim.line), default=None)

    def _shown(self, file: Change, side: Side) -> set[int]:
        return self._diff(file).numbers(side) if file.name in self._diffable else set()

    def _read(self, entry: Entry | None) -> list[str]:
        """Return a file's lines as they are compared: without secrets and white space."""
        content = self._blob(entry.blob) if entry and is_readable(entry) else b""
        return [] if is_binary(content) else [self._bare(line) for line in lines_of(content)]

    def _bare(self, line: str) -> str:
        return "".join(self._secrets.redact(line).split())


def _find(lines: list[str], line: int, quote: str) -> range | None:
    """Return the numbers of the lines that hold the quote, at or near a line that exists."""
    wanted = "".join(quote.split())
    if not wanted or not 1 <= line <= len(lines):
        return None
    reach = _SLACK + quote.count("\n") + 1
    first = max(1, line - reach)
    window = lines[first - 1 : line + reach]
    ends = list(accumulate(map(len, window)))
    spans = [
        range(first + bisect_right(ends, start), first + bisect_right(ends, end - 1) + 1)
        for start, end in (hit.span() for hit in re.finditer(re.escape(wanted), "".join(window)))
    ]
    near = (span for span in spans if _distance(span, line) <= _SLACK)
    return min(near, key=lambda span: _distance(span, line), default=None)


def _distance(span: range, line: int) -> int:
    return max(span[0] - line, line - span[-1], 0)


def _mark(file: Change, side: Side, lines: list[str], number: int) -> str:
    """Name a line by its text, so that neither moving nor indenting it makes it new."""
    text = lines[number - 1]
    return key_of(file.old_path, side, text, lines[: number - 1].count(text))
