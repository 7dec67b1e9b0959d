"""From what the model said to a review's findings: checked against Git, merged and counted."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from itertools import accumulate

from patchwarden.host.repository import Entry
from patchwarden.records.base import Record
from patchwarden.records.finding import Finding
from patchwarden.records.review import (
    LEVELS,
    Plan,
    PlannedTask,
    Point,
    RawFinding,
    Review,
    ReviewFinding,
    ReviewType,
    Side,
    Suggestion,
)
from patchwarden.review.changes import (
    FileChange,
    diff_of,
    is_readable,
    key_of,
    lines_of,
    name_of,
)
from patchwarden.review.skips import is_binary
from patchwarden.review.suggestions import SuggestionChecker, Withheld

_SLACK = 3
"""Models miscount. A quote this many lines away moves the finding there."""
_MOST_MARKS = 5
_MARGIN = re.compile(r"^ *(?:\d+ [-+ ] |\d+\t|[-+])", re.M)


_MOST_POINTS = 3
_ALIKE = 0.5
"""The share of their words that two messages must have in common to be one."""


class FindingChecker:
    """Keeps a finding only if its file and line exist, and the quoted text is there."""

    def __init__(self, suggestions: SuggestionChecker, unread: Collection[str]) -> None:
        """`unread` names the changed files that were skipped: GitHub may show no diff of them."""
        comparison, hidden = suggestions.comparison, suggestions.head.hidden
        repository = comparison.repository
        self.withheld: list[str] = []
        """Why each replacement so far became no suggestion."""
        self._suggestions = suggestions
        self._secrets = suggestions.secrets
        self._blob = repository.blob
        self._diffable = comparison.changes.keys() - set(unread)
        self._diff = cache(lambda change: diff_of(repository, change))
        self._lines = cache(self._read)
        unchanged = {
            name_of(path): FileChange(path, path, entry, entry)
            for path, entry in repository.files(comparison.new_tree).items()
        }
        files = {**unchanged, **comparison.changes}
        self._files = {name: file for name, file in files.items() if file.path not in hidden}

    def check(self, claim: RawFinding, task: PlannedTask, key: str) -> ReviewFinding | None:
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
                Point(
                    severity=claim.severity, review_type=_type(claim, task), message=claim.message
                ),
            ),
            marks=tuple(_mark(file, side, lines, number) for number in quoted[:_MOST_MARKS]),
            sources=(key,),
            suggestion=self._suggestion(claim, file, side, span) if claim.replacement else None,
        )

    def _suggestion(
        self, claim: RawFinding, file: FileChange, side: Side, span: range
    ) -> Suggestion | None:
        try:
            if side == "LEFT":
                raise Withheld("is for lines that were removed")
            diff = self._diff(file) if file.name in self._diffable else None
            return self._suggestions.check(claim, file, span, diff)
        except Withheld as why:
            self.withheld.append(str(why))
            return None

    def _place(self, file: FileChange, claim: RawFinding) -> tuple[Side, list[str], range] | None:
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

    def _shown(self, file: FileChange, side: Side) -> set[int]:
        return self._diff(file).numbers(side) if file.name in self._diffable else set()

    def _read(self, entry: Entry | None) -> list[str]:
        """Return a file's lines as they are compared: without secrets and white space."""
        content = self._blob(entry.blob) if entry and is_readable(entry) else b""
        return [] if is_binary(content) else [self._bare(line) for line in lines_of(content)]

    def _bare(self, line: str) -> str:
        return "".join(self._secrets.redact(line).split())


def _type(claim: RawFinding, task: PlannedTask) -> ReviewType:
    """Label a finding by what it is about. What is wrong in ordinary use is no matter of style."""
    said = claim.review_type or task.review_type
    return "correctness" if said == "style" and claim.severity in ("critical", "high") else said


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


def _mark(file: FileChange, side: Side, lines: list[str], number: int) -> str:
    """Name a line by its text, so that neither moving nor indenting it makes it new."""
    text = lines[number - 1]
    return key_of(file.old_path, side, text, lines[: number - 1].count(text))


def merged(findings: Iterable[ReviewFinding]) -> tuple[ReviewFinding, ...]:
    """Make one finding of all that is said about the same lines.

    The most severe come first, and of equals those in the diff.
    """
    kept: list[ReviewFinding] = []
    holder: dict[str, int] = {}
    for finding in sorted(findings, key=_rank):
        index = next((holder[mark] for mark in finding.marks if mark in holder), len(kept))
        if index == len(kept):
            kept.append(finding)
            holder |= dict.fromkeys(finding.marks, index)
        else:
            kept[index] = _joined(kept[index], finding)
    return tuple(kept)


def _rank(finding: ReviewFinding) -> tuple[int, bool]:
    return LEVELS.index(finding.severity), not finding.in_diff


def _joined(first: ReviewFinding, other: ReviewFinding) -> ReviewFinding:
    new = [point for point in other.points if not any(_alike(point, p) for p in first.points)]
    points = (*first.points, *new)[:_MOST_POINTS]
    # A suggestion comes only with the point that explains it.
    is_told = not new or new[0] in points
    return first.model_copy(
        update={
            "points": points,
            "sources": tuple(dict.fromkeys((*first.sources, *other.sources))),
            "suggestion": first.suggestion or (other.suggestion if is_told else None),
        }
    )


def _alike(one: Point, other: Point) -> bool:
    mine, theirs = (set(re.findall(r"\w+", point.message.lower())) for point in (one, other))
    return len(mine & theirs) >= _ALIKE * len(mine | theirs)


class PlanCounts(Record):
    """How far a review has come."""

    tasks: int
    tasks_done: int
    files_skipped: int
    estimated_tokens: int


def counts_of(plan: Plan) -> PlanCounts:
    """Sum a plan up, for the result's `details`."""
    return PlanCounts(
        tasks=len(plan.tasks),
        tasks_done=len(plan.tasks) - len(plan.unfinished),
        files_skipped=len(plan.skipped),
        estimated_tokens=sum(task.estimated_tokens for task in plan.tasks),
    )


def findings_of(review: Review) -> Iterator[Finding]:
    """None is an error: a review refuses nothing."""
    for note, count in Counter(task.note for task in review.plan.unfinished).items():
        yield Finding(
            rule="not-reviewed",
            severity="warning",
            message=f"Not done: {count:,} of {len(review.plan.tasks):,} tasks. {note}",
            remedy="Review again to go on: what is done is not paid for twice.",
        )
    for found in review.findings[: review.max_findings]:
        point, change = found.points[0], found.suggestion
        yield Finding(
            rule=f"review-{point.review_type.replace('_', '-')}",
            severity="note" if found.severity == "low" else "warning",
            message=f"{found.severity.capitalize()}: {point.message}",
            path=found.path,
            line=found.line if found.side == "RIGHT" else None,
            remedy=f"Suggested for {change.lines}, and not run:\n{change.text}" if change else "",
        )
    for why, count in Counter(review.withheld).items():
        message = f"Suggestions left out: {count:,}. Each {why}."
        yield Finding(rule="withheld-suggestions", severity="note", message=message)
    if review.discarded:
        message = f"Discarded, as the file, line or quote is not there: {review.discarded:,}."
        yield Finding(rule="discarded-findings", severity="note", message=message)
