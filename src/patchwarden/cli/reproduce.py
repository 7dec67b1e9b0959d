"""patchwarden reproduce, and what the terminal says of a reproduction."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from patchwarden.cli import options as o
from patchwarden.cli.terminal import finish

if TYPE_CHECKING:
    from patchwarden.records.result import Result

_MOST_SHOWN = 5


def reproduce(
    issue: o.IssueFile,
    repo: o.RepoFolder = o.HERE,
    model: o.Model = None,
    base_url: o.BaseUrl = None,
    evidence: o.EvidenceFiles = None,
    worker: o.Worker = None,
    budget_seconds: o.BudgetSeconds = None,
    max_turns: o.MaxTurns = None,
    max_cost: o.MaxCost = None,
    config: o.Config = None,
    runs: o.Runs = None,
    as_json: o.Json = False,
) -> None:
    """Have a model write tests from an issue, and see whether they show it."""
    from patchwarden.fixing import reproduce as flow
    from patchwarden.issues.load import from_files

    with o.running(
        repo,
        config,
        runs,
        model=model,
        base_url=base_url,
        worker=worker,
        budget_seconds=budget_seconds,
        max_turns=max_turns,
        max_cost=max_cost,
    ) as options:
        result = flow.reproduce(options, from_files(issue, evidence or ()))
    said = [f"The model says: {summary}"] if (summary := result.details.get("summary")) else []
    finish(result, as_json, (*in_words(result, repo), *said))


def in_words(result: "Result", repo: Path) -> Iterator[str]:
    """Give the answer, if the run has one."""
    from patchwarden.host.files import checkout_top
    from patchwarden.records.exam import Reproduction

    if not (given := result.details.get("reproduction")):
        return
    found = Reproduction.model_validate(given)
    yield {
        "reproduced": f"Reproduced on commit {found.commit[:12]}:",
        "not-reproduced": f"Not reproduced on commit {found.commit[:12]}.",
        "unclear": "The issue is too unclear to reproduce.",
    }[found.answer]
    for test in (found.shown or found.other_failures)[:_MOST_SHOWN]:
        yield f"  {test.id} fails: {test.message}".replace("\n", "\n    ")
    if found.shown:
        top, tests = checkout_top(repo) or repo, Path(result.run or "", found.FILE)
        yield f"To add the tests: {shlex.join(['git', '-C', str(top), 'apply', str(tests)])}"
    else:
        yield from (f"  {test} passes" for test in found.passed[:_MOST_SHOWN])
    yield from (f"Ask: {question}" for question in found.questions)
