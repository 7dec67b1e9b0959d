"""Remove what a run left behind. Its intents name the targets; ownership is checked again."""

import os
from collections.abc import Sequence
from pathlib import Path

from pydantic import JsonValue

from patchwarden.errors import EXIT_CODES, BrokenRecord, Outcome, PatchwardenError
from patchwarden.host.files import PARTIAL, remove_scratch, scratch_folder
from patchwarden.host.process import kill_owned
from patchwarden.host.secrets import Secrets
from patchwarden.records.finding import Finding
from patchwarden.records.result import Result
from patchwarden.runs.chain import RECORDS, Intent, Start, StoredRun, read_chain
from patchwarden.runs.lifecycle import explain
from patchwarden.runs.store import RunInUse, resume_run
from patchwarden.sandbox.engine import Engine


def cleanup(folders: Sequence[Path]) -> Result:
    """Clean up after each run. One that is broken or running does not stop the others."""
    outcome: Outcome = "done"
    findings: list[Finding] = []
    removed: list[JsonValue] = []
    for folder in folders:
        try:
            removed += _clean(folder)
        except RunInUse as error:
            findings.append(Finding(rule="cleanup", severity="note", message=error.message))
        except (PatchwardenError, OSError) as error:
            known = explain(error)
            findings.append(Finding.of(known))
            outcome = max(outcome, known.outcome, key=EXIT_CODES.__getitem__)
    return Result(
        run=str(folders[0]) if len(folders) == 1 else None,
        outcome=outcome,
        findings=tuple(findings),
        details={"removed": removed},
    )


def _clean(folder: Path) -> list[str]:
    if _is_stillborn(folder):
        return []
    with resume_run(folder, Secrets.from_environ(os.environ)) as log:
        run = read_chain(folder)
        owner, intents = _owned_intents(run)
        removed = kill_owned(owner, {i.name for i in intents if i.kind == "process"})
        for intent in intents:
            if intent.kind == "folder" and remove_scratch(Path(intent.name), owner):
                removed.append(intent.name)
        if containers := {intent.name for intent in intents if intent.kind == "container"}:
            removed += Engine.connect().remove_owned(owner, containers)
        for partial in folder.rglob(f"*{PARTIAL}"):
            partial.unlink()
        if removed or run.links[-1].kind != "cleanup":
            log.append("cleanup", {"removed": list(removed)})
    return removed


def _is_stillborn(folder: Path) -> bool:
    """Say whether a run died before its first record, and so before it did anything."""
    inside = [path for path in folder.rglob("*") if path != folder / RECORDS]
    return folder.is_dir() and all(path.name.endswith(PARTIAL) for path in inside)


def _owned_intents(run: StoredRun) -> tuple[str, list[Intent]]:
    start, intents = run.last("start", Start), run.all("intent", Intent)
    owner = start.owner if start else ""
    for intent in intents:
        if intent.kind == "folder":
            ours = Path(intent.name).name == scratch_folder(owner).name
        else:
            ours = intent.kind == "remote" or intent.name.startswith(f"patchwarden-{owner[:12]}-")
        if not owner or not ours:
            raise BrokenRecord(
                f"The run {run.folder} claims a {intent.kind} that is not its own.",
                "Nothing was removed. The record was tampered with.",
            )
    return owner, intents
