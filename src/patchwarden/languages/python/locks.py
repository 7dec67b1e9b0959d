"""The versions that a lock file holds, as constraints for the installer."""

import json
import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from patchwarden.errors import PreparationError
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.python.manifests import strings, table

LOCKS = ("uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock", "pylock.toml")

_NOT_FROM_AN_INDEX = {"editable", "virtual", "directory", "path", "git", "url", "vcs", "archive"}


def find_lock(project: ProjectFolder) -> tuple[ProjectFolder, str] | None:
    """Return the project's lock, or that of the uv workspace which it belongs to."""
    if name := next((name for name in LOCKS if name in project.files), None):
        return project, name
    while project.root:
        project = project.at(posixpath.dirname(project.root))
        if "uv.lock" in project.files and "tool.uv.workspace" in project.text("pyproject.toml"):
            return project, "uv.lock"
    return None


def pins(project: ProjectFolder, name: str) -> list[str]:
    if name == "Pipfile.lock":
        return sorted(set(_pipenv(project.text(name))))
    packages = [package for package in _packages(project, name) if _is_from_an_index(package)]
    versions = Counter(name for name, _ in {(str(p["name"]), str(p["version"])) for p in packages})
    found = set()
    for package in packages:
        pin = f"{package['name']}=={package['version']}"
        if versions[str(package["name"])] == 1:
            found.add(pin)
        elif markers := _markers(package):
            found.add(f"{pin} ; {' or '.join(f'({marker})' for marker in markers)}")
    return sorted(found)


def locked_versions(project: ProjectFolder, name: str) -> list[str]:
    """Return every version and Git commit in the lock, also those that cannot be constraints."""
    commits = sorted(set(re.findall(r"\b[0-9a-f]{40}\b", project.text(name))))
    if name == "Pipfile.lock":
        return pins(project, name) + commits
    return sorted({f"{p['name']}=={p['version']}" for p in _packages(project, name)}) + commits


def _packages(project: ProjectFolder, name: str) -> list[dict[str, Any]]:
    lock = project.toml(name)
    listed = lock.get("package") or lock.get("packages")
    packages = map(table, listed if isinstance(listed, list) else ())
    return [package for package in packages if "name" in package and "version" in package]


def _is_from_an_index(package: dict[str, Any]) -> bool:
    source = table(package, "source")
    if "type" in source:
        return bool(source["type"] == "legacy")
    return not _NOT_FROM_AN_INDEX & {*source, *package}


def _markers(package: dict[str, Any]) -> list[str]:
    """Say where this version applies, when the lock holds several."""
    given = package.get("resolution-markers") or package.get("markers") or package.get("marker")
    return strings(list(given.values()) if isinstance(given, dict) else given)


def _pipenv(text: str) -> Iterator[str]:
    try:
        lock = json.loads(text or "{}")
    except (ValueError, RecursionError) as error:
        raise PreparationError(
            f"Pipfile.lock cannot be read: {error}.", "Mend it, and commit."
        ) from error
    for name, details in (table(lock, "develop") | table(lock, "default")).items():
        if version := table(details).get("version"):
            yield f"{name}{version}"
