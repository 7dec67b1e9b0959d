"""Making one finding of all that is said about the same lines."""

import re
from collections.abc import Iterable

from patchwarden.records.review import LEVELS, Point, ReviewFinding

_MOST_POINTS = 3
_ALIKE = 0.5
"""The share of their words that two messages must have in common to be one."""


def merged(findings: Iterable[ReviewFinding]) -> tuple[ReviewFinding, ...]:
    """Return the most severe first. Of equals, those in the diff come first."""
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
    return first.model_copy(
        update={
            "points": (*first.points, *new)[:_MOST_POINTS],
            "sources": tuple(dict.fromkeys((*first.sources, *other.sources))),
        }
    )


def _alike(one: Point, other: Point) -> bool:
    mine, theirs = (set(re.findall(r"\w+", point.message.lower())) for point in (one, other))
    return len(mine & theirs) >= _ALIKE * len(mine | theirs)
