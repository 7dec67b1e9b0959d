"""patchwarden init"""

from typing import Annotated

from patchwarden.cli import options as o
from patchwarden.cli.terminal import finish, progress

Uses = Annotated[
    str | None,
    o.option(
        "uses",
        "Your copy of Patchwarden on GitHub. Default: where this one was installed from.",
        "OWNER/REPO@COMMIT",
    ),
]


def init(
    repo: o.Repo = o.HERE,
    uses: Uses = None,
    model: o.Model = None,
    config: o.Config = None,
    runs: o.Runs = None,
    as_json: o.Json = False,
) -> None:
    """Prove that the suite runs, and write the workflow."""
    from patchwarden.admin.init import init as set_up
    from patchwarden.config.load import overrides
    from patchwarden.runs.context import Options

    with progress() as report:
        options = Options(repo, config, runs=runs, overrides=overrides(model=model), report=report)
        result = set_up(options, uses)
    finish(result, as_json)
