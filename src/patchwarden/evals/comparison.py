"""Two evaluations side by side, over the cases that both have scored."""

from statistics import fmean
from typing import NamedTuple

from patchwarden.errors import InvalidInput
from patchwarden.evals.results import Evaluation


class Change(NamedTuple):
    before: float
    after: float
    rose: list[str]
    """The cases whose score is higher now."""
    fell: list[str]


def compare(before: Evaluation, after: Evaluation) -> dict[str, Change]:
    """Return the change in each score, and in the mean cost and time of a case."""
    if before.setup.data_set != after.setup.data_set:
        raise InvalidInput(
            "The two evaluations were made on different data sets.", "Run both on the same one."
        )
    shared = [case for case in after.scored if case in before.scored]
    if not shared:
        raise InvalidInput("No case has a score in both evaluations.", "Merge all their shards.")
    pairs = {case: (_figures(before, case), _figures(after, case)) for case in shared}
    changes = {}
    for name in dict.fromkeys(name for _, new in pairs.values() for name in new):
        both = {c: (a[name], b[name]) for c, (a, b) in pairs.items() if name in a and name in b}
        if both:
            changes[name] = Change(
                before=fmean(old for old, _ in both.values()),
                after=fmean(new for _, new in both.values()),
                rose=[case for case, (old, new) in both.items() if new > old],
                fell=[case for case, (old, new) in both.items() if new < old],
            )
    return changes


def _figures(evaluation: Evaluation, case: str) -> dict[str, float]:
    score = evaluation.scores[case]
    cost = {} if score.usage.cost_usd is None else {"cost_usd": score.usage.cost_usd}
    return {**score.values, **cost, "seconds": score.seconds}
