"""Putting a repository's last merged changes through `check`, under today's settings."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import JsonValue, ValidationError

import patchwarden
from patchwarden.config.load import Configuration, load_configuration
from patchwarden.errors import Cancelled, EngineError, InvalidInput
from patchwarden.evals.advice import advise
from patchwarden.evals.history import Merged, Row, check_merged, merged_changes
from patchwarden.host.deadline import Deadline, cancel_on_signals
from patchwarden.host.files import cache_folder, cache_has_room, write_atomically
from patchwarden.host.secrets import Secrets
from patchwarden.languages.base import FileKind
from patchwarden.languages.table import is_kind
from patchwarden.project import Project, read_project, unrecorded_scope
from patchwarden.records.base import digest_of
from patchwarden.records.finding import Finding, errors
from patchwarden.records.result import Result
from patchwarden.runs.context import Options
from patchwarden.runs.lifecycle import explain, runs_outside_checkout
from patchwarden.runs.store import BACKTESTS, redacted

_KEPT_SECONDS = 7 * 24 * 60 * 60
# A busy machine can cause these, and the next try may go well.
_BUSY = {"test-timeout", "out-of-memory"}
_PACKAGE_FILES = (FileKind.MANIFEST, FileKind.LOCK, FileKind.BUILD)


class _Stopped(Exception):
    """A check met a failure that every other would meet too."""

    def __init__(self, row: Row) -> None:
        self.outcome, self.cause = row.outcome, errors(row.findings)[0]


def backtest(options: Options, commits: int) -> Result:
    """Check each change in a run of its own. However it ends, the result has the rows so far."""
    signals, result = Deadline(), Result(outcome="done")
    changes: list[Merged] = []
    notes: list[Finding] = []
    rows: list[JsonValue] = []
    with ExitStack() as stack:
        if options.handle_signals:
            stack.enter_context(cancel_on_signals(signals))
        try:
            if commits < 1:
                raise InvalidInput(f"--commits is {commits}.", "Ask for at least 1.")
            project = read_project(stack.enter_context(unrecorded_scope()), options)
            changes = merged_changes(project.repository, project.base.commit, commits)
            notes = [*project.notes, *_short_history(project, len(changes), commits)]
            for row in _rows(options, project, changes, signals):
                rows.append(row)
        except _Stopped as stopped:
            result = Result(outcome=stopped.outcome, findings=(stopped.cause,))
        except Exception as error:
            known = explain(error)
            # A signal to our whole group also kills Git, whose failure is then not the cause.
            if isinstance(known, Cancelled) or _is_cancelled(signals):
                known = Cancelled("The backtest was stopped.", "Give the same command to go on.")
            result = Result(outcome=known.outcome, findings=(Finding.of(known),))
    update = {
        "findings": (*result.findings, *notes),
        "details": {"changes": len(changes), "rows": rows},
    }
    data = result.model_copy(update=update).model_dump(mode="json")
    return Result.model_validate(redacted(data, Secrets.from_environ(os.environ)))


def _is_cancelled(signals: Deadline) -> bool:
    try:
        signals.check()
    except Cancelled:
        return True
    return False


def _short_history(project: Project, found: int, asked: int) -> list[Finding]:
    if found == asked:
        return []
    if (project.repository.folder / "shallow").exists():
        message = f"The clone is shallow, and holds {found} of the {asked} changes."
        remedy = f"Run `git fetch --deepen={asked - found}` for the rest."
    else:
        message = f"{found or 'No'} change{'s' * (found > 1)} came after the first commit."
        remedy = ""
    return [Finding(rule="short-history", severity="note", message=message, remedy=remedy)]


def _rows(
    options: Options, project: Project, changes: list[Merged], signals: Deadline
) -> Iterator[JsonValue]:
    """Yield each change's row, newest first, as it goes into `details`."""
    memory = _Memory.open(options, project)
    each = replace(
        options,
        kind="auto",
        settings_commit=project.base.commit,
        report=lambda line: options.report(f"    {line}"),
    )
    for number, change in enumerate(changes, 1):
        signals.check()
        heading = f"[{number}/{len(changes)}] {change.commit[:7]} {change.subject}"
        options.report(Secrets.from_environ(os.environ).redact(heading))
        earlier = memory.recall(change)
        row = earlier or _check(each, project, change)
        if not earlier and _is_lasting(row):
            memory.keep(row)
        each.report(row.outcome + (", as found earlier" if earlier else f" in {row.seconds:.0f} s"))
        yield {
            **row.model_dump(mode="json"),
            "reused": bool(earlier),
            "warnings": [*row.rules("warning")],
            "advice": [advice._asdict() for advice in advise(row)],
        }


def _check(options: Options, project: Project, change: Merged) -> Row:
    """Return the change's row, or raise if its failure has nothing to do with it."""
    if project.repository.tree_of(change.commit) == project.repository.tree_of(change.parent):
        note = Finding(rule="skipped", severity="note", message="The commit changes no file.")
        commit, subject = change.commit, change.subject
        return Row(commit=commit, subject=subject, outcome="skipped", seconds=0, findings=(note,))
    row = check_merged(options, change)
    if Cancelled.rule in row.rules("error"):
        raise Cancelled("A signal came.")
    if EngineError.rule in row.rules("error"):
        from patchwarden.sandbox.engine import Engine

        # If it still answers, the failure may be this commit's alone.
        Engine.connect()
    if row.run is None:
        raise _Stopped(row)
    return row


def _is_lasting(row: Row) -> bool:
    """Say whether a row is a verdict that owes nothing to a failure that may pass."""
    if row.outcome not in ("verified", "rejected", "skipped") or _BUSY & {*row.rules("error")}:
        return False
    # New dependencies also go untested when their registry is down.
    untested = [f.path for f in row.findings if f.rule == "not-tested" and f.path]
    return not any(is_kind(kind, path) for kind in _PACKAGE_FILES for path in untested)


@dataclass(frozen=True)
class _Memory:
    """The verdicts of earlier backtests, each under a digest of all that it depends on."""

    options: Options
    project: Project
    setup: str

    @classmethod
    def open(cls, options: Options, project: Project) -> "_Memory":
        runs = runs_outside_checkout(options)
        cache_has_room(cache_folder())
        facts = [_program(), _settings(project.configuration), project.repository.prefix, str(runs)]
        return cls(options, project, json.dumps(facts))

    def recall(self, change: Merged) -> Row | None:
        path = self._path(change.commit)
        with suppress(OSError, ValidationError):
            row = Row.model_validate_json(path.read_bytes())
            recent = 0 <= time.time() - path.stat().st_mtime < _KEPT_SECONDS
            if recent and row.run and Path(row.run).is_dir():
                return row
        return None

    def keep(self, row: Row) -> None:
        # Each check reads --config and the packs anew, and someone may be editing them.
        project = self.project
        now = load_configuration(project.repository, project.base.tree, config=self.options.config)
        if _settings(now) == _settings(project.configuration):
            with suppress(OSError):  # On a full disk, the work is only done again.
                write_atomically(self._path(row.commit), row.model_dump_json().encode())

    def _path(self, commit: str) -> Path:
        return cache_folder() / BACKTESTS / f"{digest_of(f'{self.setup} {commit}'.encode())}.json"


def _settings(configuration: Configuration) -> str:
    # A limit that is written out binds where the same default does not.
    written = sorted(configuration.sources)
    values = configuration.settings.model_dump(mode="json")
    return json.dumps([values, written, configuration.hidden])


def _program() -> str:
    """Digest our own files: installs from a clone differ, though their version does not."""
    top = Path(patchwarden.__file__).parent
    files = sorted(p for p in top.rglob("*") if p.is_file() and "__pycache__" not in p.parts)
    digests = [digest_of(path.read_bytes()) for path in files]
    return digest_of(" ".join([patchwarden.__version__, *digests]).encode())
