"""Check a run's folder, and on request repeat its proof with no model."""

import os
from dataclasses import replace
from pathlib import Path

from pydantic import JsonValue

from patchwarden.errors import BrokenRecord, InvalidInput, PatchwardenError
from patchwarden.host.secrets import Secrets
from patchwarden.records.chain import StoredRun, open_run
from patchwarden.records.result import Result, Story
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
        story = run.last("story", Story)
        if story is None:
            raise BrokenRecord(f"The run {folder} does not say how it ended.", "Run again.")
        details: dict[str, JsonValue] = {"digest": run.sealed_head, "run_outcome": story.outcome}
        result = _replay(run, story, replay) if replay else _as_recorded(story)
    except (PatchwardenError, OSError) as error:
        result, details = failure(error, Secrets.from_environ(os.environ)), {}
    if replay and result.run:
        details["replay"] = result.run
    return result.model_copy(update={"run": str(folder), "details": details})


def _as_recorded(story: Story) -> Result:
    verified = story.verified
    return Result(
        outcome="verified" if verified else "done",
        grade=verified.grade if verified else None,
        attempts=len(story.attempts),
        tree=verified.allowed.candidate.tree if verified else None,
        usage=story.usage,
    )


def _replay(run: StoredRun, story: Story, options: Options) -> Result:
    # Loaded here, so that checking a folder needs neither the Docker SDK nor the stages.
    from patchwarden.flows.replay import replay

    if story.verified is None:
        raise InvalidInput(
            f"The run ended {story.outcome}, so it has no proof to replay.", "Leave out --replay."
        )
    base = story.verified.allowed.candidate.base
    options = replace(options, commit=base.commit, branch=base.branch)
    return replay(options, run, story.verified, story.incident)
