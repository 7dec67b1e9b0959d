"""An evaluation in Markdown, which reads well in a terminal and on a job's page."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from patchwarden.evals.comparison import Change
from patchwarden.evals.results import Evaluation
from patchwarden.records.evaluation import Setup


def overview(evaluation: Evaluation) -> Iterator[str]:
    data_set, means = evaluation.setup.data_set, evaluation.means()
    yield (
        f"{_who(evaluation.setup)} on {data_set.name}, version {data_set.version}: "
        f"{len(evaluation.scored)} of {len(data_set.cases)} cases scored."
    )

    def row(values: Mapping[str, float], cost: float | None, seconds: float) -> list[str]:
        shown = [f"{values[name]:.2f}" if name in values else "" for name in means]
        return [*shown, "unknown" if cost is None else f"${cost:.2f}", f"{seconds:.0f} s"]

    rows = [
        [case, "error" if s.error else s.outcome, *row(s.values, s.usage.cost_usd, s.seconds)]
        for case, s in sorted(evaluation.scores.items())
    ]
    last = [
        "Mean score, total cost",
        "",
        *row(means, evaluation.usage.cost_usd, evaluation.seconds),
    ]
    yield from _table(["case", "outcome", *means, "cost", "time"], [*rows, last])


def side_by_side(before: Setup, changes: Mapping[str, Change]) -> Iterator[str]:
    yield f"Against {_who(before)}, as means over the cases that both have scored."
    rows = [
        [name, f"{old:.2f}", f"{new:.2f}", f"{new - old:+.2f}", str(len(rose)), str(len(fell))]
        for name, (old, new, rose, fell) in changes.items()
    ]
    yield from _table(["", "before", "after", "change", "cases up", "cases down"], rows)


def _who(setup: Setup) -> str:
    return setup.model + " (SCRIPTED)" * setup.scripted + " with reflection" * setup.reflect


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    lines = [header, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    yield ""
    for line in lines:
        yield f"| {' | '.join(map(str.ljust, line, widths))} |"
    yield ""
