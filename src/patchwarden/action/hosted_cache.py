"""Carrying prepared images and baselines from one runner to the next, in GitHub's cache.

Only `warm` gives `action.yml` a key to save under. It runs the default branch alone, never a patch.
Whatever goes wrong here costs time, and never the run.
"""

import os
import shutil
import time
import uuid
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from patchwarden.action.cache_keys import prefix
from patchwarden.action.job import ActionJob
from patchwarden.action.placement import on_base, trusted_start
from patchwarden.action.runner import StepReport
from patchwarden.admin.prepare import prepare
from patchwarden.errors import PatchwardenError, Skipped
from patchwarden.host.files import cache_folder, remove_folder
from patchwarden.records.base import Record, digest_of
from patchwarden.runs.store import BASELINES
from patchwarden.sandbox.engine import Engine, images_in_use
from patchwarden.sandbox.forwarded import forwarded
from patchwarden.sandbox.transfer import load_images, save_images

# So that the base image and unlocked dependencies are renewed.
_KEPT_SECONDS = 7 * 24 * 60 * 60


class _Index(Record):
    made: float
    images: dict[str, str]
    """Each one's id, by name."""


def restore(job: ActionJob) -> None:
    """Put what the cache steps restored where a run looks for it."""
    if not (folder := _folder(job)):
        return
    _load(job, folder, float("inf"))
    if (folder / BASELINES).is_dir():
        # With their times, by which a baseline expires.
        with suppress(OSError):
            shutil.copytree(folder / BASELINES, cache_folder() / BASELINES, dirs_exist_ok=True)


def warm(job: ActionJob) -> StepReport:
    """Prepare every project and take its baseline, and offer both to the cache."""
    try:
        keys = _warm(job)
    except (PatchwardenError, OSError) as error:
        # A red mark on the default branch would blame the commit.
        return StepReport.of(Skipped(f"The cache was not warmed. {error}"))
    job.runner.output(keys)
    return StepReport("done", "## Patchwarden: the environment is prepared")


def _warm(job: ActionJob) -> dict[str, str]:
    inputs, folder = job.inputs, _folder(job)
    if job.commit != inputs.commit:
        raise Skipped("The checkout is not the event's commit.", "Give actions/checkout no `ref`.")
    if folder and inputs.cache == "auto" and forwarded(os.environ).credentials:
        raise Skipped(
            "The job has credentials for a package index, and any pull request can read the cache.",
            "To cache private packages all the same, set the input `use-cache: true`.",
        )
    restored = None
    if folder:
        restored = _load(job, folder, _KEPT_SECONDS)
        # Empty, so that it comes to hold this run's baselines and no other's.
        remove_folder(folder)
        os.environ["PATCHWARDEN_CACHE"] = str(folder)
    with images_in_use() as images:
        result = prepare(trusted_start(on_base(job)))
    if result.exit_code:
        raise Skipped(" ".join(f"{f.message} {f.remedy}".strip() for f in result.findings))
    if not folder:
        return {}
    keys = {}
    if (folder / BASELINES).is_dir():
        keys["save-baselines"] = f"{prefix('baselines', inputs)}{inputs.commit}-{uuid.uuid4().hex}"
    if not restored or restored.images != images:
        (folder / "images").mkdir(parents=True)
        save_images(Engine.connect(), list(images), folder / "images/images.tar", job.deadline)
        index = _Index(made=restored.made if restored else time.time(), images=images)
        (folder / "images/index.json").write_text(text := index.model_dump_json())
        keys["save-images"] = prefix("images", inputs) + digest_of(text.encode())[-32:]
    return keys


def _folder(job: ActionJob) -> Path | None:
    """As `action.yml` names it."""
    temp = job.inputs.temp
    return temp / "patchwarden-cache" if temp and job.inputs.cache else None


def _load(job: ActionJob, folder: Path, most_seconds: float) -> _Index | None:
    tar = folder / "images/images.tar"
    if not tar.is_file():
        return None
    try:
        index = _Index.model_validate_json(tar.with_name("index.json").read_bytes())
        if time.time() - index.made > most_seconds:
            return None
        engine = Engine.connect()
        if not all(map(engine.image, index.images)):
            load_images(engine, tar, job.deadline)
            job.runner.log(f"Restored from the cache: {', '.join(index.images)}")
    except (PatchwardenError, OSError, ValidationError) as error:
        job.runner.log(f"The cached images are not used. {error}")
        return None
    finally:
        with suppress(OSError):
            tar.unlink()  # The runner's disk is small.
    return index
