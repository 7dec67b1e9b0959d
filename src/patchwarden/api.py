"""The Python interface. Import these names from `patchwarden`; every module is internal."""

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from patchwarden.config.load import overrides
from patchwarden.errors import InvalidInput
from patchwarden.host.files import runs_folder
from patchwarden.kinds import CHECK_KINDS, MODEL_KINDS, require_kind
from patchwarden.records.attempt import Usage
from patchwarden.records.finding import Finding
from patchwarden.records.result import Result
from patchwarden.runs.context import Options
from patchwarden.runs.store import find_run

if TYPE_CHECKING:
    from patchwarden.fixing.approval_graph import Graph
    from patchwarden.issues.load import Intake

__all__ = [
    "Finding",
    "Result",
    "Usage",
    "approval_graph",
    "backtest",
    "check",
    "fix",
    "reproduce",
    "verify",
]

AnyPath = str | os.PathLike[str]


def fix(
    repo: AnyPath,
    issue: AnyPath,
    model: str | None = None,
    *,
    kind: str = "fix",
    base_url: str | None = None,
    evidence: AnyPath | Sequence[AnyPath] = (),
    probes: AnyPath | None = None,
    worker: str | None = None,
    max_attempts: int | None = None,
    budget_seconds: float | None = None,
    max_turns: int | None = None,
    max_cost: float | None = None,
    config: AnyPath | None = None,
    runs: AnyPath | None = None,
) -> Result:
    """Do what `patchwarden run` does. Failures are outcomes of the result, and are not raised."""
    from patchwarden.fixing import flow

    if refused := _unless_offered(kind, MODEL_KINDS):
        return refused
    given = overrides(
        model=model,
        base_url=base_url,
        worker=worker,
        max_attempts=max_attempts,
        budget_seconds=budget_seconds,
        max_turns=max_turns,
        max_cost=max_cost,
    )
    options = replace(_options(repo, config, probes, runs), overrides=given, kind=kind)
    return flow.fix(options, _intake(issue, evidence))


def check(
    repo: AnyPath,
    patch: AnyPath | None = None,
    *,
    kind: str = "fix",
    base: str = "HEAD",
    head: str | None = None,
    worktree: bool = False,
    issue: AnyPath | None = None,
    model: str | None = None,
    base_url: str | None = None,
    evidence: AnyPath | Sequence[AnyPath] = (),
    worker: str | None = None,
    max_cost: float | None = None,
    probes: AnyPath | None = None,
    config: AnyPath | None = None,
    runs: AnyPath | None = None,
) -> Result:
    """Do what `patchwarden check` does, with one of a patch file, a `head` and the `worktree`."""
    from patchwarden.fixing import check as flow

    if refused := _unless_offered(kind, CHECK_KINDS):
        return refused
    given = overrides(model=model, base_url=base_url, worker=worker, max_cost=max_cost)
    options = replace(_options(repo, config, probes, runs), overrides=given, commit=base, kind=kind)
    intake = None if issue is None else _intake(issue, evidence)
    return flow.check(options, None if patch is None else Path(patch), head, worktree, intake)


def reproduce(
    repo: AnyPath,
    issue: AnyPath,
    model: str | None = None,
    *,
    base_url: str | None = None,
    evidence: AnyPath | Sequence[AnyPath] = (),
    worker: str | None = None,
    budget_seconds: float | None = None,
    max_turns: int | None = None,
    max_cost: float | None = None,
    config: AnyPath | None = None,
    runs: AnyPath | None = None,
) -> Result:
    """Do what `patchwarden reproduce` does. The answer is in `details["reproduction"]`."""
    from patchwarden.fixing import reproduce as flow

    given = overrides(
        model=model,
        base_url=base_url,
        worker=worker,
        budget_seconds=budget_seconds,
        max_turns=max_turns,
        max_cost=max_cost,
    )
    options = replace(_options(repo, config, None, runs), overrides=given)
    return flow.reproduce(options, _intake(issue, evidence))


def backtest(
    repo: AnyPath,
    commits: int = 10,
    *,
    config: AnyPath | None = None,
    runs: AnyPath | None = None,
) -> Result:
    """Do what `patchwarden backtest` does. The table is in `details["rows"]`."""
    from patchwarden.evals import backtest as flow

    return flow.backtest(_options(repo, config, None, runs), commits)


def verify(
    run: AnyPath | None = None,
    *,
    latest: bool = False,
    digest: str | None = None,
    replay: bool = False,
    repo: AnyPath = ".",
    probes: AnyPath | None = None,
    config: AnyPath | None = None,
    runs: AnyPath | None = None,
) -> Result:
    """Do what `patchwarden verify` does. A broken record gives the outcome `rejected`."""
    from patchwarden.admin import verify as flow

    if (run is None) != latest:
        raise TypeError("verify() takes either a run or latest=True")
    options = _options(repo, config, probes, runs)
    folder = find_run(None if run is None else Path(run), runs_folder(options.runs))
    return flow.verify(folder, options if replay else None, digest)


def approval_graph(
    checkpoints: AnyPath,
    repo: AnyPath,
    model: str | None = None,
    *,
    kind: str = "fix",
    base_url: str | None = None,
    probes: AnyPath | None = None,
    config: AnyPath | None = None,
    runs: AnyPath | None = None,
) -> AbstractContextManager["Graph"]:
    """Open a LangGraph graph that pauses a fix for approval. It needs the extra `graph`."""
    from patchwarden.fixing.approval_graph import open_graph

    given = overrides(model=model, base_url=base_url)
    options = replace(_options(repo, config, probes, runs), overrides=given, kind=kind)
    return open_graph(Path(checkpoints), options)


def _intake(issue: AnyPath, evidence: AnyPath | Sequence[AnyPath]) -> "Intake":
    from patchwarden.issues.load import from_files

    files = [evidence] if isinstance(evidence, str | os.PathLike) else evidence
    return from_files(Path(issue), [Path(path) for path in files])


def _unless_offered(kind: str, offered: tuple[str, ...]) -> Result | None:
    try:
        require_kind(kind, offered)
    except InvalidInput as error:
        return Result(outcome=error.outcome, findings=(Finding.of(error),))
    return None


def _options(repo: AnyPath, *paths: AnyPath | None) -> Options:
    config, probes, runs = (None if path is None else Path(path) for path in paths)
    return Options(Path(repo), config, probes, runs, handle_signals=False)
