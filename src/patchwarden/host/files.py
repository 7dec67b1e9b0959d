"""Writing and removing files so that a crash leaves nothing half-done."""

import errno
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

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
