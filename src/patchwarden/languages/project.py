"""A folder of a tree, read without running any of it."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from patchwarden.errors import PreparationError
from patchwarden.host.repository import Entry, Repository
from patchwarden.host.text import load_toml, to_text
from patchwarden.records.patch import Base


class ProjectFolder:
    """Every path is from the project's folder, unless it says otherwise."""

    def __init__(self, repository: Repository, base: Base, root: str, tree: str = "") -> None:
        """`root` is "" or, say, "packages/core". The tree is the base's unless one is given."""
        self.repository = repository
        self.base = base
        self.root = root
        self.tree = tree or base.tree
        self._texts: dict[str, str] = {}

    @cached_property
    def files(self) -> Mapping[str, Entry]:
        prefix = self.from_top("")
        return {
            path.removeprefix(prefix): entry
            for path, entry in self.repository.files(self.tree).items()
            if path.startswith(prefix) and not is_hidden(self.base, path)
        }

    def at(self, root: str) -> "ProjectFolder":
        """Return another folder of the same tree, given from the top of the repository."""
        return ProjectFolder(self.repository, self.base, root, self.tree)

    def from_top(self, path: str) -> str:
        return f"{self.root}/{path}" if self.root else path

    def text(self, path: str) -> str:
        """Return a file's text, which is empty if there is no such file."""
        if path not in self._texts:
            found = path in self.files and self.repository.read(self.tree, self.from_top(path))
            content = found or b""
            text = to_text(content, errors="replace")
            self._texts[path] = text.replace("\r\n", "\n")
        return self._texts[path]

    def toml(self, path: str) -> dict[str, Any]:
        try:
            return load_toml(self.text(path))
        except ValueError as error:
            raise PreparationError(
                f"{self.from_top(path)} is not valid TOML: {error}.", "Mend it, and commit."
            ) from error


def is_hidden(base: Base, path: str) -> bool:
    """Say whether a path from the top of the repository must stay out of every container."""
    return any(path == name or path.startswith(name.rstrip("/") + "/") for name in base.hidden)
