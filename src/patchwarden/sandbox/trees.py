"""Trees as tar files, without the hidden paths."""

import hashlib
import os
import threading
from pathlib import Path

from patchwarden.host.path_rules import matches
from patchwarden.host.repository import EXECUTABLE, FILE, Repository
from patchwarden.host.scope import Scope
from patchwarden.languages.project import is_hidden
from patchwarden.records.patch import Base

_MAX_OVERLAY_FILES = 200


class Archives:
    """Archives the base once. Safe to use from several threads."""

    def __init__(self, scope: Scope, repository: Repository, base: Base) -> None:
        self._folder = scope.folder("trees")
        self._repository = repository
        self._base = base
        self._lock = threading.Lock()

    def layers(self, tree: str) -> list[Path | bytes]:
        """Return the tars that, unpacked in order, make a tree."""
        changes = self._repository.differences(self._base.tree, tree)
        changes = {path: c for path, c in changes.items() if not is_hidden(self._base, path)}
        plain = all(
            new
            and {new.mode, (old or new).mode} <= {FILE, EXECUTABLE}
            and not path.endswith(".gitattributes")
            for path, (old, new) in changes.items()
        )
        if not plain or len(changes) > _MAX_OVERLAY_FILES:
            return [self.whole(tree)]
        layers: list[Path | bytes] = [self.whole(self._base.tree)]
        if changes:
            options = ("-c", "tar.umask=022", "archive", "--format=tar")
            layers.append(self._repository.git(*options, tree, "--", *changes))
        return layers

    def whole(self, tree: str) -> Path:
        target = self._folder / f"{tree}.tar"
        with self._lock:
            if not target.exists():
                hidden = [p for p in self._repository.files(tree) if is_hidden(self._base, p)]
                partial = target.with_suffix(".part")
                self._repository.archive(
                    self._repository.edit(tree, dict.fromkeys(hidden)), partial
                )
                partial.rename(target)
        return target


def fingerprint(repository: Repository, tree: str, patterns: tuple[str, ...]) -> str:
    """Return a digest of the files that gitignore patterns select."""
    digest = hashlib.sha256()
    for path, entry in repository.files(tree).items() if patterns else ():
        if matches(patterns, path):
            digest.update(os.fsencode(f"{entry.blob} {path}\0"))
    return digest.hexdigest()
