"""patchwarden prepare"""

from patchwarden.cli import options as o
from patchwarden.cli.terminal import finish, progress


def prepare(
    repo: o.Repo = o.HERE, config: o.Config = None, runs: o.Runs = None, as_json: o.Json = False
) -> None:
    """Prepare and cache the test environment and the baseline."""
    from patchwarden.admin.prepare import prepare as warm
    from patchwarden.runs.context import Options

    with progress() as report:
        result = warm(Options(repo, config, runs=runs, report=report))
    finish(result, as_json)
