"""Purging runs and cached files whose time is up."""

import time
from contextlib import suppress
from pathlib import Path

from patchwarden.errors import PatchwardenError
from patchwarden.host.files import remove_folder
from patchwarden.runs.chain import Seal, read_chain
from patchwarden.runs.store import list_runs

BASELINES = "baselines"
_DAY = 24 * 60 * 60


def purge(runs: Path, cache: Path, retention_days: int) -> None:
    """Remove what has expired. Failing to is no reason to fail the run that tried."""
    for folder in list_runs(runs):
        with suppress(OSError, PatchwardenError):
            if _has_expired(folder, retention_days):
                remove_folder(folder)
                folder.with_suffix(".html").unlink(missing_ok=True)
    for path in (cache / BASELINES).glob("*"):
        with suppress(OSError):
            if _age_in_days(path) > retention_days:
                path.unlink()
    # An upgrade installs the TypeScript worker anew. The latest install stays, however old.
    with suppress(OSError):
        installs = sorted(filter(Path.is_dir, (cache / "workers").glob("*")), key=_age_in_days)
        for folder in installs[1:]:
            if _age_in_days(folder) > retention_days:
                remove_folder(folder)


def is_due(cache: Path, chore: str) -> bool:
    """Say yes at most once a day, for a chore that is too slow for every run."""
    stamp = cache / f"{chore}.stamp"
    if due := not stamp.exists() or _age_in_days(stamp) > 1:
        with suppress(OSError):
            stamp.touch()
    return due


def _has_expired(folder: Path, retention_days: int) -> bool:
    if (age := _age_in_days(folder)) <= 1:
        return False
    run = read_chain(folder)
    # Runs of several repositories share a folder, so each keeps the retention that it ended with.
    if seal := run.last("seal", Seal):
        return age > seal.retention_days
    # The intents of a run that crashed are the only trace of what it left behind.
    return age > retention_days and run.links[-1].kind == "cleanup"


def _age_in_days(path: Path) -> float:
    return (time.time() - path.stat().st_mtime) / _DAY
