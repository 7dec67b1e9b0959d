"""patchwarden cleanup"""

from typing import Annotated

from patchwarden.cli import options as o
from patchwarden.cli.terminal import finish
from patchwarden.errors import InvalidInput


def cleanup(
    run: o.Run = None,
    latest: o.Latest = False,
    every: Annotated[bool, o.option("all", "Take every run that has ended.")] = False,
    runs: o.Runs = None,
    as_json: o.Json = False,
) -> None:
    """Remove what a killed run left behind."""
    from patchwarden.admin.cleanup import cleanup as clean
    from patchwarden.host.files import runs_folder
    from patchwarden.runs.store import list_runs

    if [bool(run), latest, every].count(True) != 1:
        raise InvalidInput("Which run?", "Give one of its folder, --latest and --all.")
    result = clean(list_runs(runs_folder(runs)) if every else [o.chosen_run(run, latest, runs)])
    removed = result.details["removed"]
    lines = [f"Removed {name}" for name in removed] if isinstance(removed, list) else []
    finish(result, as_json, tuple(lines))
