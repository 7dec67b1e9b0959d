"""patchwarden eval"""

from pathlib import Path
from typing import Annotated

import typer

from patchwarden.cli import options as o
from patchwarden.cli.fix import Reflect
from patchwarden.cli.terminal import finish

evaluate = typer.Typer(name="eval", help="Measure a model on a data set.", rich_markup_mode=None)

DataSetFolder = Annotated[
    Path | None, o.option("data-set", "The cases. Default: the shipped diagnosis cases.", "DIR")
]
Out = Annotated[Path, o.option("out", "Where scores are kept. Those there are not redone.", "DIR")]
Shard = Annotated[str, o.option("shard", "Run only the I-th of N parts.", "I/N")]
Folders = Annotated[
    list[Path], typer.Argument(metavar="DIR...", help="The scores, or each shard's.")
]
Against = Annotated[Path | None, o.option("against", "An earlier evaluation's scores.", "DIR")]
LangSmith = Annotated[bool, o.option("langsmith", "Upload the scores to LangSmith.")]


@evaluate.command()
def run(
    out: Out,
    data_set: DataSetFolder = None,
    shard: Shard = "1/1",
    model: o.Model = None,
    base_url: o.BaseUrl = None,
    reflect: Reflect = False,
    max_cost: o.MaxCost = None,
    config: o.Config = None,
    runs: o.Runs = None,
    as_json: o.Json = False,
) -> None:
    """Score a model on each case. Each is a run, with a budget of its own."""
    from patchwarden.evals import flow

    with o.running(
        o.HERE, config, runs, model=model, base_url=base_url, max_cost=max_cost
    ) as options:
        result, lines = flow.evaluate(options, data_set, out, shard, reflect=reflect)
    finish(result, as_json, lines)


@evaluate.command()
def report(
    folders: Folders, against: Against = None, langsmith: LangSmith = False, as_json: o.Json = False
) -> None:
    """Merge shards, show their scores, and compare them with another evaluation's."""
    from patchwarden.evals.flow import report_on

    result, lines = report_on(folders, against, langsmith=langsmith)
    finish(result, as_json, lines)
