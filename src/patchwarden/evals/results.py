"""An evaluation's scores: kept in a file for each case, merged, compared and shown as Markdown."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from pydantic import ValidationError

from patchwarden.errors import InvalidInput
from patchwarden.host.files import write_atomically
from patchwarden.records.attempt import Usage
from patchwarden.records.evaluation import Score, Setup
from patchwarden.records.finding import Finding

_SUFFIX = ".score.json"


@dataclass(frozen=True)
class Evaluation:
    """The scores of one model, with one configuration, on one data set."""

    setup: Setup
    scores: Mapping[str, Score]
    """By case, errors included."""

    @property
    def scored(self) -> dict[str, Mapping[str, float]]:
        return {case: s.values for case, s in sorted(self.scores.items()) if not s.error}

    @property
    def usage(self) -> Usage:
        return sum((score.usage for score in self.scores.values()), Usage())

    @property
    def seconds(self) -> float:
        return sum(score.seconds for score in self.scores.values())

    def column(self, name: str) -> dict[str, float]:
        return {case: values[name] for case, values in self.scored.items() if name in values}

    def means(self) -> dict[str, float]:
        names = dict.fromkeys(name for values in self.scored.values() for name in values)
        return {name: fmean(self.column(name).values()) for name in names}

    def caveats(self) -> Iterator[Finding]:
        if self.setup.scripted:
            message = f"{self.setup.model} is a script: its scores say nothing about any model."
            yield Finding(rule="scripted", severity="warning", message=message)
        if missing := [case for case in self.setup.data_set.cases if case not in self.scored]:
            yield Finding(
                rule="incomplete",
                severity="warning",
                message=f"{self.setup.model} has no score for {', '.join(missing)}.",
                remedy="Merge the other shards, or run it again to resume.",
            )


def save(folder: Path, score: Score) -> None:
    """Store a case's score, so that a resumed evaluation does not redo it."""
    content = f"{score.model_dump_json(indent=2)}\n".encode()
    write_atomically(folder / f"{score.case}{_SUFFIX}", content)


def resume(folder: Path, setup: Setup) -> Evaluation:
    """Return what a folder already holds of this evaluation, making the folder if need be."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InvalidInput(f"Cannot make {folder}: {error.strerror}.", "Check --out.") from error
    return _gathered(setup, _scores(folder))


def merge(folders: Iterable[Path]) -> Evaluation:
    """Put shards together. They must be of the same evaluation."""
    found: dict[Path, Score] = {}
    for folder in folders:
        if not (scores := _scores(folder)):
            raise InvalidInput(f"{folder} holds no scores.", "Name the --out of `eval run`.")
        found |= scores
    return _gathered(next(iter(found.values())).setup, found)


def _scores(folder: Path) -> dict[Path, Score]:
    scores = {}
    for path in sorted(folder.rglob(f"*{_SUFFIX}")):
        try:
            scores[path.resolve()] = Score.model_validate_json(path.read_bytes())
        except ValidationError as error:
            raise InvalidInput(f"{path} is not a score.", "Remove it, and resume.") from error
    return scores


def _gathered(setup: Setup, found: Mapping[Path, Score]) -> Evaluation:
    scores: dict[str, Score] = {}
    for path, score in found.items():
        if other := [name for name, value in setup if getattr(score.setup, name) != value]:
            raise InvalidInput(
                f"{path} belongs to another evaluation: it differs in {', '.join(other)}.",
                "Give each evaluation a folder of its own.",
            )
        earlier = scores.get(score.case)
        if earlier is None or earlier.error:
            scores[score.case] = score
        elif not score.error and score != earlier:
            raise InvalidInput(f"The case {score.case} has two scores.", f"Remove one: {path}.")
    return Evaluation(setup, scores)


class ScoreChange(NamedTuple):
    """A figure's mean in two evaluations."""

    before: float
    after: float
    rose: list[str]
    """The cases whose score is higher now."""
    fell: list[str]


def compare(before: Evaluation, after: Evaluation) -> dict[str, ScoreChange]:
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
            changes[name] = ScoreChange(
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


def overview(evaluation: Evaluation) -> Iterator[str]:
    """Yield a table with a row for each case."""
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


def side_by_side(before: Setup, changes: Mapping[str, ScoreChange]) -> Iterator[str]:
    """Yield a table with a row for each figure that is compared."""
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
