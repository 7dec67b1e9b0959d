"""patchwarden demo"""

import json
from pathlib import Path
from typing import Annotated

import typer
from rich.text import Text

from patchwarden.cli import options as o
from patchwarden.cli.terminal import console, finish, harmless, progress


def demo(
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="A demo from --list.")] = None,
    listing: Annotated[bool, o.option("list", "Show the demos.")] = False,
    runs: o.Runs = None,
    as_json: o.Json = False,
) -> None:
    """Fix a small bundled project with a scripted model."""
    from patchwarden.admin.demo import choose, demos, play
    from patchwarden.records.result import Result

    if listing:
        every = demos()
        lines = tuple(f"{n:<18}{d.outcome:<11}{d.summary}" for n, d in every.items())
        details = {
            "demos": {n: {"outcome": d.outcome, "summary": d.summary} for n, d in every.items()}
        }
        finish(Result.model_validate({"outcome": "done", "details": details}), as_json, lines)
    name, chosen = choose(name)
    with progress() as report:
        report(f"Demo {name}: {chosen.summary}")
        report("The model is scripted. The worker, the container and the proof are real.")
        result = play(name, runs, report)
    if result.run and not as_json and result.exit_code < 2 and Path(result.run, "outbox").exists():
        _show_outbox(Path(result.run))
    finish(result, as_json)


def _show_outbox(run: Path) -> None:
    from rich.markdown import Markdown
    from rich.syntax import Syntax

    screen = console()
    if (run / "patch.diff").exists():
        screen.rule("The patch")
        diff = harmless((run / "patch.diff").read_text(errors="replace"))
        screen.print(Syntax(diff, "diff", theme="ansi_dark") if screen.is_terminal else diff)
        payload = json.loads((run / "outbox/pull-request.json").read_bytes())
        screen.rule("The draft pull request")
        screen.print(Text(harmless(payload["title"]) + "\n", "bold"))
    else:
        payload = json.loads((run / "outbox/comment.json").read_bytes())
        screen.rule("The comment on the issue")
    body = harmless(payload["body"])
    screen.print(Markdown(body) if screen.is_terminal else body, soft_wrap=not screen.is_terminal)
    screen.rule()
