"""patchwarden check"""

from pathlib import Path
from typing import Annotated

from patchwarden.cli import options as o
from patchwarden.cli.terminal import finish, progress


def check(
    repo: o.Repo = o.HERE,
    patch: Annotated[Path | None, o.option("patch", "The patch to check.", "FILE")] = None,
    base: Annotated[str, o.option("base", "The trusted commit. Default: HEAD.", "REF")] = "HEAD",
    head: Annotated[str | None, o.option("head", "Check this commit, not a file.", "REF")] = None,
    probes: o.Probes = None,
    config: o.Config = None,
    runs: o.Runs = None,
    as_json: o.Json = False,
) -> None:
    """Prove anyone's patch, with no model."""
    from patchwarden.fixing import check as flow
    from patchwarden.runs.context import Options

    with progress() as report:
        options = Options(repo, config, probes, runs, commit=base, report=report)
        result = flow.check(options, patch, head)
    finish(result, as_json)
