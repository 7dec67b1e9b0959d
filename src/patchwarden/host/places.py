"""Where runs, caches and scratch folders live."""

import os
import tempfile
from pathlib import Path

import platformdirs

from patchwarden.errors import HostError
from patchwarden.host.files import is_full, remove_folder


def runs_folder(chosen: Path | None = None) -> Path:
    default = os.environ.get("PATCHWARDEN_RUNS") or platformdirs.user_state_path(
        "patchwarden"
    ).joinpath("runs")
    return _absolute(chosen or default)


def cache_folder() -> Path:
    chosen = os.environ.get("PATCHWARDEN_CACHE") or platformdirs.user_cache_path("patchwarden")
    return _absolute(chosen)


def cache_has_room(cache: Path) -> bool:
    """Make the cache's folder and write to it. A full disk may pass; any other failure will not."""
    try:
        cache.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=cache, buffering=0) as trial:
            trial.write(b"\0")
    except OSError as error:
        if is_full(error):
            return False
        raise HostError(
            f"Cannot write to the cache {cache}: {error.strerror}.",
            "Point PATCHWARDEN_CACHE at a folder that you may write to.",
        ) from error
    return True


def _absolute(path: str | Path) -> Path:
    # Unlike pathlib's, this leaves a `~name` that names no user as it is, as a shell does.
    return Path(os.path.expanduser(path)).absolute()  # noqa: PTH111


def checkout_top(folder: Path) -> Path | None:
    """Return the top of the checkout that a folder lies in."""
    folder = folder.resolve()
    above = (folder, *folder.parents) if folder.is_dir() else ()
    return next((parent for parent in above if (parent / ".git").exists()), None)


def scratch_folder(owner: str) -> Path:
    return Path(tempfile.gettempdir()).resolve() / f"patchwarden-{owner}"


def remove_scratch(folder: Path, owner: str) -> bool:
    """Remove a run's scratch folder if it is still there and really is that run's."""
    ours = (
        folder.name == scratch_folder(owner).name
        and folder.is_dir()
        and not folder.is_symlink()
        and folder.stat().st_uid == os.getuid()
    )
    if ours:
        remove_folder(folder)
    return ours
