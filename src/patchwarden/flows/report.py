"""Runs, for people: a page about one, or a line about each."""

from pathlib import Path

from patchwarden.errors import BrokenRecord, InvalidInput, PatchwardenError
from patchwarden.records.base import Record
from patchwarden.records.chain import Start, open_run, read_chain
from patchwarden.records.result import Story
from patchwarden.records.store import list_runs
from patchwarden.report.page import render

_RECENT = 20


class Line(Record):
    run: str
    command: str = ""
    outcome: str
    """As in a result; or "unfinished", or "broken"."""
    grade: str | None = None
    cost_usd: float | None = None
    title: str = ""


def write_page(folder: Path, output: Path | None) -> Path:
    """Write the page beside the run's folder: a file inside it would break the record."""
    run = open_run(folder)
    if (story := run.last("story", Story)) is None:
        raise BrokenRecord(f"The run {folder} does not say how it ended.", "Run again.")
    page = output or folder.resolve().with_name(f"{folder.resolve().name}.html")
    if page.resolve().is_relative_to(folder.resolve()):
        raise InvalidInput(f"{page} is inside the run's folder.", "Choose another --output.")
    try:
        page.touch(mode=0o600)
        page.write_text(render(run, story), encoding="utf-8")
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InvalidInput(f"Cannot write {page}: {error.strerror}.", "Check --output.") from error
    return page


def recent(runs: Path) -> list[Line]:
    """Return the latest runs, newest first."""
    return [_line(folder) for folder in reversed(list_runs(runs)[-_RECENT:])]


def _line(folder: Path) -> Line:
    try:
        run = read_chain(folder)
        start, story = run.last("start", Start), run.last("story", Story)
    except PatchwardenError:
        return Line(run=folder.name, outcome="broken")
    command = start.command if start else ""
    if story is None or run.sealed_head is None:
        return Line(run=folder.name, command=command, outcome="unfinished")
    return Line(
        run=folder.name,
        command=command,
        outcome=story.outcome,
        grade=story.verified.grade if story.verified else None,
        cost_usd=story.usage.cost_usd,
        title=story.incident.title if story.incident else "",
    )
