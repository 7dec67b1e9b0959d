"""patchwarden preflight"""

from patchwarden.cli import options as o
from patchwarden.cli.terminal import finish


def preflight(
    repo: o.Repo = o.HERE,
    model: o.Model = None,
    base_url: o.BaseUrl = None,
    worker: o.Worker = None,
    probes: o.Probes = None,
    config: o.Config = None,
    runs: o.Runs = None,
    as_json: o.Json = False,
) -> None:
    """Say what would stop a run, and how to mend it."""
    from patchwarden.admin.preflight import preflight as look
    from patchwarden.config.load import overrides
    from patchwarden.runs.context import Options

    given = overrides(model=model, base_url=base_url, worker=worker)
    result = look(Options(repo, config, probes, runs, given))
    passed = result.details["passed"]
    lines = [f"ok  {k}: {v}" for k, v in passed.items()] if isinstance(passed, dict) else []
    finish(result, as_json, tuple(lines))
