"""patchwarden review"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from patchwarden.cli import options as o
from patchwarden.cli.terminal import finish

if TYPE_CHECKING:
    from patchwarden.records.result import Result

_TASKS_SHOWN = 40


def review(
    base: Annotated[
        str, o.option("base", "What it would be merged into. The configuration is its.", "REF")
    ],
    head: Annotated[str, o.option("head", "What to review. Default: HEAD.", "REF")] = "HEAD",
    repo: Annotated[
        Path, o.option("repo", "The repository. Default: this folder.", "DIR")
    ] = o.HERE,
    plan_only: Annotated[bool, o.option("plan-only", "Only plan, which needs no model.")] = False,
    model: o.Model = None,
    base_url: o.BaseUrl = None,
    worker: o.Worker = None,
    budget_seconds: o.BudgetSeconds = None,
    max_turns: o.MaxTurns = None,
    max_cost: o.MaxCost = None,
    config: o.Config = None,
    runs: o.Runs = None,
    as_json: o.Json = False,
) -> None:
    """Have a model review a branch, file by file. Run it again to go on where it stopped."""
    from patchwarden.review import flow

    with o.running(
        repo,
        config,
        runs,
        commit=base,
        model=model,
        base_url=base_url,
        worker=worker,
        budget_seconds=budget_seconds,
        max_turns=max_turns,
        max_cost=max_cost,
    ) as options:
        result = flow.review(options, head, plan_only=plan_only)
    finish(result, as_json, _in_words(result, plan_only) if result.outcome == "done" else ())


def _in_words(result: "Result", plan_only: bool) -> tuple[str, ...]:
    from patchwarden.records.review import Plan
    from patchwarden.review.flow import PLAN

    if not plan_only:
        counts = "Tasks done: {tasks_done} of {tasks}. Files skipped: {files_skipped}."
        return (counts.format_map(result.details),)
    plan = Plan.model_validate_json(Path(result.run or "", PLAN).read_bytes())
    rows = [f"{t.priority:<9}{t.review_type:<14}{t.file_path}" for t in plan.tasks]
    rows += [f"{'skipped':<23}{file.file_path} ({file.reason})" for file in plan.skipped]
    if len(rows) > _TASKS_SHOWN:
        rows[_TASKS_SHOWN:] = [f"and {len(rows) - _TASKS_SHOWN:,} more, in the run's {PLAN}"]
    counts = "Tasks: {tasks}. Input tokens: about {estimated_tokens:,}, and what the model reads."
    return (*rows, counts.format_map(result.details))
