"""A package.json, and the workspaces that it belongs to or holds."""

import json
import posixpath
from functools import cached_property
from typing import Any

import yaml

from patchwarden.errors import PreparationError
from patchwarden.languages.project import ProjectFolder

MANIFEST = "package.json"
_DEPENDENCIES = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")


class Package:
    """A folder, which need not have a package.json. A field of the wrong type counts as absent."""

    def __init__(self, project: ProjectFolder) -> None:
        self.project = project

    @cached_property
    def data(self) -> dict[str, Any]:
        try:
            found = json.loads(self.project.text(MANIFEST).removeprefix("\ufeff") or "{}")
        except (ValueError, RecursionError) as error:
            raise self._invalid(MANIFEST, error) from error
        return found if isinstance(found, dict) else {}

    def strings(self, field: str) -> dict[str, str]:
        found = self.data.get(field)
        items = found.items() if isinstance(found, dict) else ()
        return {name: value for name, value in items if isinstance(value, str)}

    def dev_engines(self, kind: str) -> dict[str, str]:
        """Return the range of each tool under `devEngines`, which holds one or a list of them."""
        table = self.data.get("devEngines")
        found = table.get(kind) if isinstance(table, dict) else None
        tools = [t for t in (found if isinstance(found, list) else [found]) if isinstance(t, dict)]
        return {str(tool.get("name")): str(tool.get("version") or "") for tool in tools}

    @property
    def name(self) -> str:
        return str(self.data.get("name", ""))

    @property
    def scripts(self) -> dict[str, str]:
        return self.strings("scripts")

    @property
    def dependencies(self) -> dict[str, str]:
        return {name: spec for field in _DEPENDENCIES for name, spec in self.strings(field).items()}

    @cached_property
    def members(self) -> list["Package"]:
        """The packages of its workspaces."""
        # The jobs that deliver load every language, but detect nothing and lack this library.
        from wcmatch import glob

        patterns = [pattern.replace("./", "", 1).rstrip("/") for pattern in self._workspaces()]
        flags = glob.GLOBSTAR | glob.BRACE | glob.NEGATE
        folders = [
            folder
            for folder, name in map(posixpath.split, self.project.files)
            if name == MANIFEST and folder and "node_modules" not in folder.split("/")
        ]
        chosen = glob.globfilter(folders, patterns, flags=flags) if patterns else []
        return [Package(self.project.at(self.project.from_top(folder))) for folder in chosen]

    @cached_property
    def top(self) -> "Package":
        """The package where the installation happens: itself, unless it is in a workspace."""
        folder = self.project.root
        while folder:
            folder = posixpath.dirname(folder)
            above = Package(self.project.at(folder))
            if any(member.project.root == self.project.root for member in above.members):
                return above
        return self

    def folder_from(self, other: "Package") -> str:
        return posixpath.relpath(f"/{self.project.root}", f"/{other.project.root}")

    def _workspaces(self) -> list[str]:
        try:
            found = yaml.safe_load(self.project.text("pnpm-workspace.yaml"))
        except (yaml.YAMLError, RecursionError) as error:
            raise self._invalid("pnpm-workspace.yaml", error) from error
        found = found or self.data.get("workspaces")
        patterns = found.get("packages") if isinstance(found, dict) else found
        return [str(pattern) for pattern in patterns] if isinstance(patterns, list) else []

    def _invalid(self, name: str, error: Exception) -> PreparationError:
        message = f"{self.project.from_top(name)} cannot be read: {error}."
        return PreparationError(message, "Mend it, and commit.")
