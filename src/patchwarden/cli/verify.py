"""patchwarden verify"""

from typing import Annotated

from patchwarden.cli import options as o
from patchwarden.cli.terminal import finish, progress


def verify(
    run: o.Run = None,
    latest: o.Latest = False,
    digest: Annotated[
        str | None, o.option("digest", "The record digest that the job reported.", "SHA256")
    ] = None,
    replay: Annotated[bool, o.option("replay", "Repeat the proof, with no model.")] = False,
    repo: o.Repo = o.HERE,
    probes: o.Probes = None,
    config: o.Config = None,
    runs: o.Runs = None,
    as_json: o.Json = False,
) -> None:
    """Check a run's record, and perhaps repeat its proof."""
    from patchwarden.admin.verify import verify as verify_run
    from patchwarden.runs.context import Options

    folder = o.chosen_run(run, latest, runs)
    with progress() as report:
        options = Options(repo, config, probes, runs, report=report)
        result = verify_run(folder, options if replay else None, digest)
    found = result.details.get("digest")
    finish(result, as_json, (f"The record is whole. Its digest is {found}.",) if found else ())
