"""The demos. Each is a folder of data, played through the ordinary flow."""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from patchwarden.errors import InvalidInput, Outcome
from patchwarden.flows.session import Options
from patchwarden.host.git import git
from patchwarden.records.base import Record
from patchwarden.records.result import Result
from patchwarden.records.settings.load import overrides
from patchwarden.records.settings.parse import parse_toml, validate
from patchwarden.records.settings.root import CONFIG_PATH

_FOLDER = Path(__file__).parents[1] / "demos"
# The same commit every time, so that a demo's run can be replayed and its baseline cached.
_COMMITTER = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in (
        ("NAME", "Patchwarden demo"),
        ("EMAIL", "demo@example.invalid"),
        ("DATE", "2026-01-01T00:00:00Z"),
    )
}


class Demo(Record):
    summary: str
    outcome: Outcome
    """How it is meant to end. Only the listing and the tests look at this."""


class _Index(Record):
    demo: dict[str, Demo]


def demos() -> dict[str, Demo]:
    """Return the demos by name; the first is the default."""
    index = _FOLDER / "demos.toml"
    return validate(_Index, parse_toml(index.read_text(), index.name), index.name).demo


def choose(name: str | None) -> tuple[str, Demo]:
    every = demos()
    name = name or next(iter(every))
    if name not in every:
        raise InvalidInput(f"There is no demo named {name!r}.", f"Choose from: {', '.join(every)}.")
    return name, every[name]


def play(name: str, runs: Path | None, report: Callable[[str], None]) -> Result:
    from patchwarden.flows.fix import fix, from_files

    folder = _FOLDER / name
    issue = folder / "issue.md" if (folder / "issue.md").exists() else _FOLDER / "issue.md"
    with tempfile.TemporaryDirectory(prefix="patchwarden-demo-") as scratch:
        repo = _make_repository(Path(scratch, "project"), folder)
        model = overrides(model=f"scripted:{folder / 'script.json'}")
        return fix(Options(repo, runs=runs, overrides=model, report=report), from_files(issue))


def _make_repository(repo: Path, demo: Path) -> Path:
    no_bytecode = shutil.ignore_patterns("__pycache__")
    shutil.copytree(_FOLDER / "project", repo, ignore=no_bytecode, copy_function=shutil.copyfile)
    if (demo / "patchwarden.toml").exists():
        (repo / CONFIG_PATH).parent.mkdir()
        shutil.copyfile(demo / "patchwarden.toml", repo / CONFIG_PATH)
    git(repo, "init", "--quiet", "--initial-branch=main")
    git(repo, "add", "--all")
    git(repo, "commit", "--quiet", "--message=Add the pager", env=_COMMITTER)
    return repo
