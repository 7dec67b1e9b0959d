"""patchwarden report"""

from pathlib import Path
from typing import Annotated

from patchwarden.cli import options as o
from patchwarden.cli.terminal import dollars, finish


def report(
    run: o.Run = None,
    latest: o.Latest = False,
    output: Annotated[
        Path | None, o.option("output", "Where the page goes. Default: beside the run.", "FILE")
    ] = None,
    runs: o.Runs = None,
    as_json: o.Json = False,
) -> None:
    """Write an HTML page about a run, or list recent runs."""
    from patchwarden.admin.report import recent, write_page
    from patchwarden.host.files import runs_folder
    from patchwarden.records.result import Result

    if run or latest or output:
        folder = o.chosen_run(run, latest, runs)
        page = str(write_page(folder, output))
        result = Result(run=str(folder), outcome="done", details={"page": page})
        finish(result, as_json, (f"Wrote {page}",))
    found = recent(runs_folder(runs))
    rows = [("Run", "Command", "Outcome", "Grade", "Cost", "Issue")]
    for line in found:
        cost = "" if line.cost_usd is None else dollars(line.cost_usd)
        rows.append((line.run, line.command, line.outcome, line.grade or "", cost, line.title[:50]))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = tuple("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    listed = [line.model_dump(mode="json") for line in found]
    finish(Result.model_validate({"outcome": "done", "details": {"runs": listed}}), as_json, table)
