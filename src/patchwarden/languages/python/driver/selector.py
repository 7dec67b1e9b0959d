"""Narrowing the project's own collection, so that no test runs that it would not run itself."""

from __future__ import annotations

import os
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest


def path_of(node: Any) -> Path:
    """Return a node's file, whichever attribute this version of pytest has for it."""
    return Path(str(getattr(node, "path", None) or node.fspath))


class Selector:
    """Keeps only the files and ids that were asked for; all, if none were."""

    def __init__(self, tree: str, files: list[str], ids: list[str]) -> None:
        self._tree = tree
        self._files = {Path(tree, name) for name in files}
        self._ways = self._files | {folder for path in self._files for folder in path.parents}
        self._ids = set(ids)
        self._relative: dict[Path, str] = {}

    def relative(self, path: Path) -> str:
        """Return a path from the top of the repository."""
        if path not in self._relative:
            self._relative[path] = os.path.relpath(path, self._tree)
        return self._relative[path]

    def id_of(self, item: Any) -> str:
        """Return a test's id from the top of the repository, so that no two projects share it."""
        top = self.relative(
            Path(str(getattr(item.config, "rootpath", None) or item.config.rootdir))
        )
        name: str = item.nodeid
        return name if top.partition("/")[0] in (".", "..") else f"{top}/{name}"

    def bears_on(self, path: Path) -> bool:
        """Say whether a file or a folder is selected, or has to load for one that is."""
        if not self._files or path in self._ways:
            return True
        return path.name in ("__init__.py", "conftest.py") and path.parent in self._ways

    if int(pytest.__version__.split(".")[0]) >= 7:

        @pytest.hookimpl(tryfirst=True)
        def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
            return None if self.bears_on(collection_path) else True

    else:

        @pytest.hookimpl(tryfirst=True)
        def pytest_ignore_collect(self, path: Any) -> bool | None:  # type: ignore[misc]
            return None if self.bears_on(Path(str(path))) else True

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> Generator[None, Any, None]:
        yield
        items[:] = [
            item
            for item in items
            if (not self._files or path_of(item) in self._files)
            and (not self._ids or self.id_of(item) in self._ids)
        ]
