"""patchwarden dump-policy"""

import json

from patchwarden.cli import options as o
from patchwarden.cli.terminal import finish


def dump_policy(
    repo: o.Repo = o.HERE, config: o.Config = None, runs: o.Runs = None, as_json: o.Json = False
) -> None:
    """Show the settings in force, with their sources, and the rules."""
    from patchwarden.admin.dump_policy import describe_policy
    from patchwarden.records.result import Result
    from patchwarden.runs.context import Options

    policy, notes = describe_policy(Options(repo, config, runs=runs))
    lines = (
        *(f"{key} = {json.dumps(s.value)}  # {s.source}" for key, s in policy.settings.items()),
        "",
        *(f"pack {name}: sha256 {digest}" for name, digest in policy.packs.items()),
        *(f"rule {name}: {summary}" for name, summary in policy.rules.items()),
        f"fingerprint: {policy.fingerprint}",
    )
    result = Result(outcome="done", findings=notes, details=policy.model_dump(mode="json"))
    finish(result, as_json, lines)
