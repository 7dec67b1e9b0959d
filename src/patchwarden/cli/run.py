"""patchwarden run"""

from patchwarden.cli import options as o
from patchwarden.cli.approve import proposal_in_words
from patchwarden.cli.terminal import finish, progress


def run(
    issue: o.Issue,
    repo: o.Repo = o.HERE,
    model: o.Model = None,
    base_url: o.BaseUrl = None,
    evidence: o.EvidenceFiles = None,
    probes: o.Probes = None,
    worker: o.Worker = None,
    max_attempts: o.MaxAttempts = None,
    budget_seconds: o.BudgetSeconds = None,
    max_turns: o.MaxTurns = None,
    max_cost: o.MaxCost = None,
    config: o.Config = None,
    runs: o.Runs = None,
    as_json: o.Json = False,
) -> None:
    """Have a model propose a fix for an issue, and prove it."""
    from patchwarden.config.load import overrides
    from patchwarden.fixing.flow import fix
    from patchwarden.issues.load import from_files
    from patchwarden.runs.context import Options

    given = overrides(
        model=model,
        base_url=base_url,
        worker=worker,
        max_attempts=max_attempts,
        budget_seconds=budget_seconds,
        max_turns=max_turns,
        max_cost=max_cost,
    )
    with progress() as report:
        options = Options(repo, config, probes, runs, given, report=report)
        result = fix(options, from_files(issue, evidence or ()))
    if result.outcome != "awaiting_approval":
        reason = result.details.get("reason")
        finish(result, as_json, (f"The model says: {reason}",) if reason else ())
    inputs = {"repo": repo, "issue": issue, "model": model, "base-url": base_url, "worker": worker}
    inputs |= {"probes": probes, "config": config, "runs": runs}
    again = [*inputs.items(), *(("evidence", path) for path in evidence or ())]
    finish(result, as_json, tuple(proposal_in_words(result, again)))
