"""Options that several commands share. Each also has a variable, PATCHWARDEN_<NAME>."""

from pathlib import Path
from typing import Annotated, Any

import typer


def option(name: str, text: str, metavar: str | None = None) -> Any:
    variable = "PATCHWARDEN_" + name.upper().replace("-", "_")
    return typer.Option(
        f"--{name}",
        help=text,
        metavar=metavar,
        envvar=variable,
        show_envvar=False,
        show_default=False,
    )


Repo = Annotated[
    Path, option("repo", "The repository, at its HEAD commit. Default: this folder.", "DIR")
]
Config = Annotated[
    Path | None, option("config", "Use this in place of .github/patchwarden.toml.", "FILE")
]
Runs = Annotated[Path | None, option("runs", "Where run records are kept.", "DIR")]
Json = Annotated[bool, option("json", "Print the result as one JSON object.")]
Probes = Annotated[Path | None, option("probes", "Black-box probes that must pass.", "FILE")]
Issue = Annotated[
    Path,
    option("issue", "Markdown or text whose first line is the title, or GitHub's JSON.", "FILE"),
]
EvidenceFiles = Annotated[
    list[Path] | None, option("evidence", "A log, a JUnit report or an alert; repeatable.", "FILE")
]
Model = Annotated[str | None, option("model", "The model to use.", "PROVIDER:NAME")]
BaseUrl = Annotated[str | None, option("base-url", "The provider's endpoint.", "URL")]
Worker = Annotated[str | None, option("worker", "Which Deep Agents SDK runs.", "python|typescript")]
MaxAttempts = Annotated[int | None, option("max-attempts", "Attempts at a fix.", "N")]
BudgetSeconds = Annotated[float | None, option("budget-seconds", "Time for the whole run.", "S")]
MaxTurns = Annotated[int | None, option("max-turns", "Model requests by one worker.", "N")]
MaxCost = Annotated[float | None, option("max-cost", "Money for the whole run.", "USD")]
Run = Annotated[
    Path | None, typer.Argument(metavar="RUN", help="A run's folder or name.", show_default=False)
]
Latest = Annotated[bool, option("latest", "Take the newest run.")]

HERE = Path()


def chosen_run(run: Path | None, latest: bool, runs: Path | None) -> Path:
    from patchwarden.errors import InvalidInput
    from patchwarden.host.files import runs_folder
    from patchwarden.runs.store import find_run

    if (run is None) != latest:
        raise InvalidInput("Which run?", "Give either its folder or --latest.")
    return find_run(run, runs_folder(runs))
