"""The files of a tree's submodules, as far as the user's checkout holds them. Nothing is fetched.

Only objects are borrowed, by the commit that the tree names. So neither a submodule's configuration
nor the state of its folder has any effect.
"""

import os
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from patchwarden.host.files import write_atomically
from patchwarden.host.git import GitFailed
from patchwarden.host.repository import SUBMODULE, Entry, Repository

MOST_MB = 200
"""For all together, since each container holds them in memory."""


class Submodules(NamedTuple):
    """Paths are from the top of the tree, also those of nested submodules."""

    held: Mapping[str, str]
    """The commit of each one that is at hand."""
    files: Mapping[str, Entry]
    absent: tuple[str, ...]
    too_large: tuple[str, ...]

    @property
    def notes(self) -> list[str]:
        reasons = {
            "the checkout lacks the commits that the base names (run `git submodule update "
            "--init --recursive`)": self.absent,
            f"they would take over {MOST_MB} MB": self.too_large,
        }
        return [
            f"These submodules are empty in containers, as {why}: {', '.join(paths)}."
            for why, paths in reasons.items()
            if paths
        ]


@lru_cache(maxsize=8)
def submodules(repository: Repository, tree: str) -> Submodules:
    """Find a tree's submodules, and make their objects readable through `repository`."""
    held: dict[str, str] = {}
    files: dict[str, Entry] = {}
    absent, too_large, room = [], [], MOST_MB << 20
    links = _links(repository.files(tree))
    for path, commit in links:
        try:
            _borrow(repository, path)
            inner = {f"{path}/{name}": entry for name, entry in repository.files(commit).items()}
        except (GitFailed, OSError):
            absent.append(path)
            continue
        if (size := sum(entry.size for entry in inner.values())) > room:
            too_large.append(path)
            continue
        held[path], room = commit, room - size
        files.pop(path, None)
        files |= inner
        links += _links(inner)
    return Submodules(held, files, tuple(absent), tuple(too_large))


def _links(files: Mapping[str, Entry]) -> list[tuple[str, str]]:
    return [(path, entry.blob) for path, entry in files.items() if entry.mode == SUBMODULE]


def _borrow(repository: Repository, path: str) -> None:
    """Add every store that may hold the submodule at `path` to the repository's alternates."""
    own = repository.folder / "objects"
    known = _alternates(own)
    # In the Action, the checkout may lie behind a second directory of ours.
    lenders = [*known, *(further for store in known for further in _alternates(store))]
    found = (store for lender in lenders for store in _stores(lender.parent, path))
    if new := [store for store in dict.fromkeys(found) if store not in known]:
        lines = b"".join(bytes(store) + b"\n" for store in (*known, *new))
        write_atomically(own / "info/alternates", lines)


def _alternates(store: Path) -> list[Path]:
    file = store / "info/alternates"
    lines = file.read_bytes().splitlines() if file.is_file() else []
    return [store / os.fsdecode(line) for line in lines if line]


def _stores(git_folder: Path, path: str) -> Iterator[Path]:
    # `git submodule add` leaves a repository that was already there in its place.
    if (embedded := git_folder.parent / path / ".git/objects").is_dir():
        yield embedded
    # A submodule is kept under its name, which need not be its path.
    for top in (git_folder / "modules", *git_folder.glob("worktrees/*/modules")):
        for folder, below, files in os.walk(top):
            if "HEAD" in files and "objects" in below:
                yield Path(folder, "objects")
                below[:] = {"modules"}.intersection(below)
