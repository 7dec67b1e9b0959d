"""patchwarden diagnose"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from patchwarden.cli import options as o
from patchwarden.cli.terminal import finish, progress

if TYPE_CHECKING:
    from patchwarden.records.diagnosis import Diagnosis, Location

Reflect = Annotated[bool, o.option("reflect", "Add one critique, and at most one revision.")]


def diagnose(
    issue: o.Issue,
    repo: o.Repo = o.HERE,
    model: o.Model = None,
    base_url: o.BaseUrl = None,
    evidence: o.EvidenceFiles = None,
    reflect: Reflect = False,
    worker: o.Worker = None,
    budget_seconds: o.BudgetSeconds = None,
    max_turns: o.MaxTurns = None,
    max_cost: o.MaxCost = None,
    config: o.Config = None,
    runs: o.Runs = None,
    as_json: o.Json = False,
) -> None:
    """Have a model find an issue's cause, and check what it cites."""
    from patchwarden.config.load import overrides
    from patchwarden.fixing import diagnose as flow
    from patchwarden.issues.load import from_files
    from patchwarden.records.diagnosis import Diagnosis
    from patchwarden.runs.context import Options

    given = overrides(
        model=model,
        base_url=base_url,
        worker=worker,
        budget_seconds=budget_seconds,
        max_turns=max_turns,
        max_cost=max_cost,
    )
    with progress() as report:
        options = Options(repo, config, runs=runs, overrides=given, report=report)
        result = flow.diagnose(options, from_files(issue, evidence or ()), reflect=reflect)
    found = result.details.get("diagnosis")
    finish(result, as_json, tuple(_in_words(Diagnosis.model_validate(found))) if found else ())


def _in_words(diagnosis: "Diagnosis") -> Iterator[str]:
    yield f"Cause ({diagnosis.confidence} confidence): {diagnosis.cause}"
    for location in diagnosis.locations:
        yield f"  at {_place(location)}"
    for cited in diagnosis.citations:
        name = _place(cited.location) if cited.location else f"{cited.evidence} ({cited.source})"
        yield f"  {name}: {cited.shows}"
    yield f"Action ({diagnosis.action.kind}): {diagnosis.action.summary}"
    for path in diagnosis.action.paths:
        yield f"  would change {path}"


def _place(location: "Location") -> str:
    first, last = location.lines
    return f"{location.path}:{first}" + (f"-{last}" if last > first else "")
