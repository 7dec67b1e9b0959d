"""A folder of a tree, read without running any of it."""

import posixpath
import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from patchwarden.errors import PreparationError
from patchwarden.host.git import GitFailed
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
        self._folders = {root: self}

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
        # Members of a workspace read one another, so each file is fetched once for all.
        if root not in self._folders:
            other = ProjectFolder(self.repository, self.base, root, self.tree)
            other._folders = self._folders
            self._folders[root] = other
        return self._folders[root]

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

    def beside(self, path: str) -> str | None:
        """Return where a relative path leads, from the top, unless that is out of the tree."""
        found = posixpath.normpath(posixpath.join(self.root, path))
        return None if found.startswith(("/", "..")) else "" if found == "." else found

    def search(self, regex: str, *globs: str) -> list[tuple[str, str]]:
        """Return each file, from the top, with each match of an extended regex in it."""
        places = [f"{self.from_top('')}{glob}" for glob in globs]
        options = ("grep", "-ozIE", "-e", regex, self.tree, "--", *places)
        try:
            said = self.repository.git(*options, env={"GIT_LITERAL_PATHSPECS": "0"})
        except GitFailed:  # Nothing matches.
            return []
        return re.findall(r"[0-9a-f]+:([^\0]*)\0(.*)\n", said.decode(errors="replace"))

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


def is_within(path: str, folder: str) -> bool:
    """Say whether a path is this folder or lies in it. The top of the repository is ""."""
    return not folder or path == folder or path.startswith(f"{folder}/")
