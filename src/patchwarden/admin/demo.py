"""The demos. Each is a folder of data, played through the ordinary flow."""

import shutil
import tempfile
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from patchwarden.approval.ledger import LocalLedger
from patchwarden.capabilities.promote import promote
from patchwarden.capabilities.propose import propose
from patchwarden.capabilities.review import gate, review
from patchwarden.config.load import overrides, parse_toml, validate
from patchwarden.config.settings import CONFIG_PATH
from patchwarden.errors import InvalidInput, Outcome
from patchwarden.fixing.approve import decide_locally
from patchwarden.fixing.flow import fix
from patchwarden.host.git import git
from patchwarden.issues.load import Intake, from_files
from patchwarden.records.approval import ApprovalRequest, Decision
from patchwarden.records.base import Record
from patchwarden.records.registry import CHANGE_FILE
from patchwarden.records.result import Result
from patchwarden.runs.context import Options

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
    """An entry of demos.toml."""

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
    """Return the demo of that name, or else the default."""
    every = demos()
    name = name or next(iter(every))
    if name not in every:
        raise InvalidInput(f"There is no demo named {name!r}.", f"Choose from: {', '.join(every)}.")
    return name, every[name]


def play(name: str, runs: Path | None, report: Callable[[str], None]) -> Result:
    """Run a demo's scripted model on a new repository, with a simulated approver."""
    folder = _FOLDER / name
    issue = folder / "issue.md" if (folder / "issue.md").exists() else _FOLDER / "issue.md"
    intake = from_files(issue)
    with tempfile.TemporaryDirectory(prefix="patchwarden-demo-") as scratch:
        repo = _make_repository(Path(scratch, "project"), folder)

        def scripted(place: Path) -> Options:
            model = overrides(model=f"scripted:{place / 'script.json'}")
            return Options(repo, runs=runs, overrides=model, report=report)

        if (promotion := folder / "promotion").exists():
            promoted = _see_promoted(scripted(promotion), intake, promotion / "cases.toml")
            if promoted.outcome != "done":
                return promoted
            report(f"The maintainer (simulated) merges the promotion of {promoted.details['id']}")
            git(repo, "apply", f"{promoted.run}/{CHANGE_FILE}")
            _commit(repo, "Promote a capability")
        ledger = LocalLedger(repo, Path(scratch, "approvals"))
        result = fix(scripted(folder), intake, ledger=ledger)
        if result.outcome == "awaiting_approval":
            result = _approve(result, scripted(folder), intake, ledger)
        return result


def _make_repository(repo: Path, demo: Path) -> Path:
    copy = partial(
        shutil.copytree,
        ignore=shutil.ignore_patterns("__pycache__"),
        copy_function=shutil.copyfile,
        dirs_exist_ok=True,
    )
    for files in filter(Path.exists, (_FOLDER / "project", demo / "project")):
        copy(files, repo)
    if (demo / "patchwarden.toml").exists():
        (repo / CONFIG_PATH).parent.mkdir()
        shutil.copyfile(demo / "patchwarden.toml", repo / CONFIG_PATH)
    git(repo, "init", "--quiet", "--initial-branch=main")
    _commit(repo, "Add the pager")
    return repo


def _commit(repo: Path, subject: str) -> None:
    git(repo, "add", "--all")
    git(repo, "commit", "--quiet", f"--message={subject}", env=_COMMITTER)


def _approve(waiting: Result, options: Options, intake: Intake, ledger: LocalLedger) -> Result:
    plan = ApprovalRequest.model_validate(waiting.details["proposal"]).plan
    steps = [f"change {', '.join(plan.paths)}", *(f"run {p.call.id}" for p in plan.calls)]
    options.report(f"The run ends awaiting_approval, and proposes to {' and to '.join(steps)}")
    options.report(f"The approver (simulated) approves {waiting.details['digest']}")
    return decide_locally(Path(str(waiting.run)), _approval(waiting), options, intake, ledger)


def _see_promoted(options: Options, intake: Intake, cases: Path) -> Result:
    """Take a capability from its proposal to its promotion, or to the step that fails."""
    report = options.report
    if (drafted := propose(options, intake)).outcome != "done":
        return drafted
    for finding in drafted.findings:
        report(finding.message)
    report(f"The reviewer (simulated) approves the capability {drafted.details['digest']}")
    draft = Path(str(drafted.run))
    review(draft, _approval(drafted))
    if (gated := gate(draft, cases, options)).outcome != "done":
        return gated
    report("The gate passes")
    return promote(draft, options)


def _approval(shown: Result) -> Decision:
    """The person in a demo approves whatever is shown, and the record says so."""
    return Decision(
        format=1,
        digest=str(shown.details["digest"]),
        verdict="approve",
        by="demo",
        via="simulated",
        at=datetime.now(UTC),
    )
