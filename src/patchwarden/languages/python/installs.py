"""The commands that install a project and its tests' dependencies, and the locks that bind them."""

import json
import posixpath
import re
import shlex
from collections import Counter
from collections.abc import Iterator
from typing import Any

from patchwarden.errors import PreparationError
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.python.manifests import PythonManifests, requirement, strings
from patchwarden.languages.python.sources import RequirementSet, declared
from patchwarden.languages.tables import table

_INSTALL = "uv pip install"
_OPTION = re.compile(r"(-[rce]|--requirement|--constraint|--editable)[\s=]*([^\s#]+)")

LOCKS = ("uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock", "pylock.toml")

_NOT_FROM_AN_INDEX = {"editable", "virtual", "directory", "path", "git", "url", "vcs", "archive"}


def installs(
    manifests: PythonManifests, chosen: list[RequirementSet], constraints: list[str]
) -> dict[str, bool]:
    """Return a command that honours every pin, then others that ask for less and less.

    With each comes whether it keeps the versions that the project locks or pins.
    """
    known_groups = table(manifests.pyproject, "dependency-groups")
    extras = sorted({extra for source in chosen for extra in source.extras})
    groups = sorted(
        {group for source in chosen for group in source.groups if group in known_groups}
    )
    lists = [_arguments(line) for source in chosen for line in source.lines]
    lists += [("--group", group) for group in groups]
    pins = [part for path in constraints for part in ("-c", path)]
    exact = [part for arguments in dict.fromkeys(lists) for part in arguments]
    requirements = sorted(declared(chosen, manifests.project).items())
    loose = [_unpinned(text) for name, text in requirements if name != manifests.name]
    # What lies in the tree must never be taken from an index instead.
    loose += [
        word for each in dict.fromkeys(lists) if " ".join(each).startswith("-e .") for word in each
    ]

    editable = ["-e", f".[{','.join(extras)}]" if extras else "."]
    only_dependencies = []
    if "project" in manifests.pyproject:
        only_dependencies = ["-r", "pyproject.toml", *(f"--extra={extra}" for extra in extras)]
    from_the_tree = [[*only_dependencies, *rest] for rest in ([*exact, *pins], exact, loose)]
    if manifests.is_package:
        attempts = [[*editable, *exact, *pins], [*editable, *exact], ["-e", ".", *loose]]
        # Without a build system it may be an application that was never meant to be installed.
        if "build-system" not in manifests.pyproject and not manifests.setup_py:
            attempts.insert(1, from_the_tree[0])
        attempts.append(["-e", ".", *pins])
        # A newer backend may refuse an old project, whose plain Python runs well without it.
        if not (manifests.setup_py or manifests.is_native):
            attempts += from_the_tree
    else:
        attempts = from_the_tree
    needed = {*pins, *(exact if pinned(chosen, manifests) else ())}
    return {
        f"{_INSTALL} {shlex.join(words)}": needed <= set(words)
        for words in attempts
        if words and words != pins
    }


def pinned(chosen: list[RequirementSet], manifests: PythonManifests) -> list[str]:
    """Return those of the requirements that name one version."""
    parsed = filter(None, map(requirement, declared(chosen, manifests.project).values()))
    return [str(r) for r in parsed if any(s.operator in ("==", "===") for s in r.specifier)]


def _arguments(line: str) -> tuple[str, ...]:
    if option := _OPTION.match(line):
        return option[1], option[2]
    if line.startswith("."):
        return "-e", line
    parsed = requirement(line)
    return (str(parsed),) if parsed else ()


def _unpinned(text: str) -> str:
    parsed = requirement(text)
    return text.replace(str(parsed.specifier), "", 1) if parsed else text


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
    """Return the lock's versions from an index, as constraints for the installer."""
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
