"""An evaluation's folder. A file for each case lets it resume, and lets shards be merged."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from pydantic import ValidationError

from patchwarden.errors import InvalidInput
from patchwarden.host.files import write_atomically
from patchwarden.records.attempt import Usage
from patchwarden.records.evaluation import Score, Setup
from patchwarden.records.finding import Finding

_SUFFIX = ".score.json"


@dataclass(frozen=True)
class Evaluation:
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
