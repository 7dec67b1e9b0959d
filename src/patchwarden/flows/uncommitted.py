"""Telling someone who has just edited a file why the run did not see it."""

import os
import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path, PurePosixPath

from patchwarden.errors import InvalidInput
from patchwarden.host.git import GitFailed, git
from patchwarden.host.places import checkout_top
from patchwarden.host.repository import Repository
from patchwarden.records.finding import Finding
from patchwarden.records.patch import Base
from patchwarden.records.settings.layout import Layout

_MOST_SHOWN = 5


def uncommitted_work(
    repository: Repository, base: Base, layout: Layout, seen: Collection[str] = (), commit: str = ""
) -> list[Finding]:
    """Return a note if the checkout differs from its HEAD in other files than those `seen`.

    There is none if the run is about a `commit`, by default the base's, that is not checked out.
    """
    paths: list[str] = []
    with suppress(GitFailed, InvalidInput, OSError):
        top = checkout_top(repository.checkout)
        if top and repository.resolve("HEAD") == (commit or base.commit):
            paths = [p for p in _differing(repository, top, layout) if p not in seen]
    if not (paths := [path for path in paths if not path.startswith(base.hidden)]):
        return []
    more = f" and {len(paths) - _MOST_SHOWN} more" if len(paths) > _MOST_SHOWN else ""
    message = f"Uncommitted work was not seen: {', '.join(paths[:_MOST_SHOWN])}{more}."
    remedy = "If it belongs to this run, commit it, and run again."
    return [Finding(rule="uncommitted-work", severity="note", message=message, remedy=remedy)]


def _differing(repository: Repository, top: Path, layout: Layout) -> list[str]:
    """Ask from the controller's directory, so that none of the checkout's filters runs."""
    where = ("--path-format=absolute", "--git-path", "index", "--git-path", "info/exclude")
    index, exclude = os.fsdecode(git(top, "rev-parse", *where)).splitlines()
    copy = shutil.copy2(index, repository.folder / "checkout-index")
    env = {
        "GIT_DIR": str(repository.folder),
        "GIT_WORK_TREE": str(top),
        "GIT_INDEX_FILE": str(copy),
    }
    tree = repository.tree_of(repository.resolve("HEAD"))
    options = ("--name-only", "-z", "--no-renames", "--no-ext-diff", "--ignore-submodules")
    edited = git(top, "-c", "core.fileMode=false", "diff", *options, tree, "--", env=env)
    own = [f"--exclude-from={exclude}"] if Path(exclude).is_file() else []
    others = git(top, "ls-files", "-z", "--others", "--exclude-standard", *own, env=env)
    # An issue, a log or a patch often lies about. New code is of a kind that the project has.
    kinds = {PurePosixPath(path).suffix for path in repository.files(tree)} - {"", ".toml", ".json"}
    new = [
        p for p in _paths(others) if PurePosixPath(p).suffix in kinds and layout.role(p) != "docs"
    ]
    return sorted([*_paths(edited), *new])


def _paths(listing: bytes) -> list[str]:
    return listing.decode(errors="replace").split("\0")[:-1]
