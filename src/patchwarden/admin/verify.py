"""Check a run's folder, and on request repeat its proof with no model."""

import os
from dataclasses import replace
from pathlib import Path

from pydantic import JsonValue

from patchwarden.errors import BrokenRecord, InvalidInput, PatchwardenError
from patchwarden.host.secrets import Secrets
from patchwarden.kinds import CHECK_KINDS, MODEL_KINDS, require_kind
from patchwarden.records.result import Result, RunReport
from patchwarden.runs.chain import StoredRun, open_run
from patchwarden.runs.context import Options
from patchwarden.runs.lifecycle import failure


def verify(folder: Path, replay: Options | None = None, digest: str | None = None) -> Result:
    """Verify the record. `digest` is the head that the run itself reported, if it is known."""
    try:
        run = open_run(folder)
        if digest and digest.lower() not in (run.sealed_head, run.head):
            raise BrokenRecord(
                f"The run {folder} is consistent, but its digest is not {digest}.",
                "It is another run, or it was rewritten.",
            )
        report = run.last("story", RunReport)
        if report is None:
            raise BrokenRecord(f"The run {folder} does not say how it ended.", "Run again.")
        details: dict[str, JsonValue] = {"digest": run.sealed_head, "run_outcome": report.outcome}
        result = _replay(run, report, replay) if replay else _as_recorded(report)
    except (PatchwardenError, OSError) as error:
        result, details = failure(error, Secrets.from_environ(os.environ)), {}
    if replay and result.run:
        details["replay"] = result.run
    return result.model_copy(update={"run": str(folder), "details": details})


def _as_recorded(report: RunReport) -> Result:
    verified = report.verified
    return Result(
        outcome="verified" if verified else "done",
        kind=verified.proof.kind if verified else None,
        grade=verified.grade if verified else None,
        attempts=len(report.attempts),
        tree=verified.allowed.candidate.tree if verified else None,
        usage=report.usage,
    )


def _replay(run: StoredRun, report: RunReport, options: Options) -> Result:
    # Loaded here, so that checking a folder needs neither the Docker SDK nor the stages.
    from patchwarden.fixing.check import replay

    if report.verified is None:
        raise InvalidInput(
            f"The run ended {report.outcome}, so it has no proof to replay.", "Leave out --replay."
        )
    base = report.verified.allowed.candidate.base
    # A model's patch is never proved under a kind that would install what it names.
    kind = require_kind(report.asked, MODEL_KINDS if report.incident else CHECK_KINDS)
    options = replace(
        options, commit=base.commit, branch=base.branch, kind=kind, from_fork=report.from_fork
    )
    return replay(options, run, report)
