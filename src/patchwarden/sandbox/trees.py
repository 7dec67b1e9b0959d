"""Trees as tar files: with their submodules, and without the hidden paths."""

import hashlib
import os
import threading
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from patchwarden.host.path_rules import matches
from patchwarden.host.repository import EXECUTABLE, FILE, Entry, Repository
from patchwarden.host.scope import Scope
from patchwarden.host.submodules import submodules
from patchwarden.languages.project import is_hidden
from patchwarden.records.patch import Base
from patchwarden.sandbox.git_folder import add_git_folder

_MAX_OVERLAY_FILES = 200
# Up to here, a second copy of each file in `.git` costs a run next to nothing.
_SMALL_FILES, _SMALL_BYTES = 3000, 20 << 20


class Archives:
    """Archives the base once, and the changes of each tree once. Safe for several threads."""

    def __init__(self, scope: Scope, repository: Repository, base: Base) -> None:
        self._folder = scope.folder("trees")
        self._repository = repository
        self._base = base
        self._lock = threading.Lock()
        self._layers: dict[str, list[Path]] = {}

    @cached_property
    def _is_small(self) -> bool:
        """Decided by the base, so that all trees are treated alike."""
        files = [*self._repository.files(self._base.tree).values(), *self._borrowed.values()]
        return len(files) <= _SMALL_FILES and sum(entry.size for entry in files) <= _SMALL_BYTES

    def layers(self, tree: str) -> list[Path]:
        """Return the tars that, unpacked in order, make a checkout of a tree."""
        with self._lock:
            if tree not in self._layers:
                self._layers[tree] = self._layered(tree)
            return self._layers[tree]

    def whole(self, tree: str) -> Path:
        """Return one tar of a tree's files, with no `.git`."""
        with self._lock:
            return self._archived(self._shown(tree, self._changes(tree)))

    def _layered(self, tree: str) -> list[Path]:
        changes = self._changes(tree)
        shown = self._shown(tree, changes)
        changes = {path: c for path, c in changes.items() if not self._hides(path)}
        plain = len(changes) <= _MAX_OVERLAY_FILES and all(
            new
            and {new.mode, (old or new).mode} <= {FILE, EXECUTABLE}
            and not path.endswith(".gitattributes")
            for path, (old, new) in changes.items()
        )
        overlay = self._folder / f"{tree}-overlay.tar"
        overlay.unlink(missing_ok=True)
        # First, so that no changed file is older than the one that it replaces.
        below = self._archived(self._shown_base if plain else shown)
        if plain and changes:
            options = ("-c", "tar.umask=022", "archive", "--format=tar", f"--output={overlay}")
            self._repository.git(*options, shown, "--", *changes)
        add_git_folder(overlay, self._repository, shown, self._is_small)
        return [below, overlay]

    def _changes(self, tree: str) -> Mapping[str, tuple[Entry | None, Entry | None]]:
        base = self._base.tree
        return {} if tree == base else self._repository.differences(base, tree)

    def _shown(self, tree: str, changes: Mapping[str, tuple[Entry | None, Entry | None]]) -> str:
        """Return the tree as a container has it."""
        if self._shown_base == self._base.tree and not any(map(self._hides, changes)):
            return tree
        edits = {path: new for path, (_, new) in changes.items() if not self._hides(path)}
        return self._repository.edit(self._shown_base, edits)

    @cached_property
    def _shown_base(self) -> str:
        tree = self._base.tree
        hidden = filter(self._hides, self._repository.files(tree))
        return self._repository.edit(tree, {**dict.fromkeys(hidden), **self._borrowed})

    @cached_property
    def _borrowed(self) -> Mapping[str, Entry]:
        """The submodules' files. One may be this very repository, with its hidden files."""
        found = submodules(self._repository, self._base.tree)
        hidden = {f"{top}/{name}" for top in found.held for name in self._base.hidden}
        base = self._base.model_copy(update={"hidden": (*self._base.hidden, *hidden)})
        return {path: entry for path, entry in found.files.items() if not is_hidden(base, path)}

    def _hides(self, path: str) -> bool:
        return is_hidden(self._base, path)

    def _archived(self, shown: str) -> Path:
        target = self._folder / f"{shown}.tar"
        if not target.exists():
            partial = target.with_suffix(".part")
            self._repository.archive(shown, partial)
            partial.rename(target)
        return target


def fingerprint(repository: Repository, tree: str, patterns: tuple[str, ...]) -> str:
    """Return a digest of the files that gitignore patterns select."""
    digest = hashlib.sha256()
    for path, entry in repository.files(tree).items() if patterns else ():
        if matches(patterns, path):
            digest.update(os.fsencode(f"{entry.blob} {path}\0"))
    return digest.hexdigest()
