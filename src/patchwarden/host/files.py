"""Where runs, caches and scratch folders live, and writing there so that a crash does no harm."""

import errno
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from patchwarden.errors import HostError

PARTIAL = ".partial"
"""The suffix of a file that was still being written."""


def write_atomically(path: Path, content: bytes) -> None:
    """Make the whole file appear at once, readable by its owner only."""
    path.parent.mkdir(mode=0o700, exist_ok=True)
    partial = path.with_name(f"{uuid.uuid4().hex}{PARTIAL}")
    try:
        with os.fdopen(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        # A failed write names no file, and a failed open names the partial one.
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        with suppress(OSError):
            partial.unlink()


def is_full(error: OSError) -> bool:
    """Say whether the disk, or the user's quota, has run out."""
    return error.errno in (errno.ENOSPC, errno.EDQUOT)


@contextmanager
def removed_on_failure(paths: Iterable[Path]) -> Iterator[None]:
    """Keep these files only if the block ends well."""
    try:
        yield
    except BaseException:
        for path in paths:
            with suppress(OSError):
                path.unlink()
        raise


def remove_folder(folder: Path) -> None:
    """Remove a folder, also where its subfolders are read-only."""
    shutil.rmtree(folder, ignore_errors=True)
    if not folder.exists():
        return
    for parent, names, _ in os.walk(folder):
        for child in (Path(parent, name) for name in names):
            if not child.is_symlink():
                child.chmod(0o700)
    shutil.rmtree(folder)


def runs_folder(chosen: Path | None = None) -> Path:
    """Return where runs are kept: the chosen folder, PATCHWARDEN_RUNS, or the user's state."""
    default = os.environ.get("PATCHWARDEN_RUNS") or platformdirs.user_state_path(
        "patchwarden"
    ).joinpath("runs")
    return _absolute(chosen or default)


def cache_folder() -> Path:
    """Return what runs share: PATCHWARDEN_CACHE, or a folder in the user's cache."""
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
    """Name a run's temporary folder, so that cleanup can find it by its owner."""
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
