"""What a project takes from other folders: the members of its uv workspace, and plain paths.

Each member is a project of its own, with only what it needs installed, and one pytest process.
"""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property, lru_cache

from packaging.utils import canonicalize_name

from patchwarden.languages.project import ProjectFolder, is_within
from patchwarden.languages.python.manifests import PythonManifests, strings
from patchwarden.languages.tables import table

_LOCAL = re.compile(r"(?:-e\s*|--editable[\s=]+)?(?:file:)?(\.[^\s\[#;]*)")


class UvWorkspace:
    """The folder that declares one, and its members."""

    def __init__(self, top: PythonManifests) -> None:
        self.top = top

    @staticmethod
    def around(project: ProjectFolder) -> "UvWorkspace | None":
        """Return the workspace that a folder declares, or is a member of."""
        above = project
        while not PythonManifests(above).tool("uv", "workspace"):
            if not above.root:
                return None
            above = above.at(posixpath.dirname(above.root))
        found = _declared_by(above)
        return found if above is project or project.root in found.members else None

    @cached_property
    def members(self) -> dict[str, PythonManifests]:
        """By folder, from the top of the repository. The workspace's own is not among them."""
        # The jobs that deliver load every language, but detect nothing and lack this library.
        from wcmatch import glob

        project, listed = self.top.project, self.top.tool("uv", "workspace")
        folders = [
            folder
            for folder, name in map(posixpath.split, project.files)
            if name == "pyproject.toml" and folder
        ]
        wanted, unwanted = (
            {*glob.globfilter(folders, patterns, flags=glob.GLOBSTAR)} if patterns else set()
            for key in ("members", "exclude")
            for patterns in [[posixpath.normpath(each) for each in strings(listed.get(key))]]
        )
        roots = map(project.from_top, sorted(wanted - unwanted))
        return {root: PythonManifests(project.at(root)) for root in roots}

    @cached_property
    def by_name(self) -> dict[str, PythonManifests]:
        return {each.name: each for each in (self.top, *self.members.values()) if each.name}

    def imported_by(self, project: ProjectFolder) -> list[PythonManifests]:
        """All members share one environment in development, so an import need not be declared."""
        owners = {name: each for each in self.by_name.values() for name in _modules(each.project)}
        regex = rf"^[ \t]*(from|import) +({'|'.join(sorted(owners))})\b"
        found = project.search(regex, "*.py") if owners else []
        names = {text.split()[-1] for _, text in found} - set(_modules(project))
        return [owners[name] for name in sorted(names & owners.keys())]


@lru_cache(maxsize=4)
def _declared_by(top: ProjectFolder) -> UvWorkspace:
    return UvWorkspace(PythonManifests(top))


def needed_folders(manifests: PythonManifests, lines: list[str]) -> tuple[str, ...]:
    """Return the folders that a project installs, given its lists, and that those do in turn."""
    project = manifests.project
    workspace = UvWorkspace.around(project)
    paths = (found[1] for line in lines if (found := _LOCAL.match(line)))
    waiting = [*map(project.beside, paths), *_direct(manifests, workspace)]
    folders: set[str] = set()
    while waiting:
        folder = waiting.pop()
        if folder is not None and folder != project.root and folder not in folders:
            folders.add(folder)
            waiting += _direct(PythonManifests(project.at(folder)), workspace)
    return tuple(sorted(folders))


def on_the_path(manifests: PythonManifests) -> list[str]:
    """Return the folders outside the project that pytest is told to import from."""
    project = manifests.project
    tables = (
        manifests.tool("pytest"),
        manifests.tool("pytest", "ini_options"),
        table(manifests.parse_ini(project.text("pytest.ini")), "pytest"),
        table(manifests.tox_ini, "pytest"),
        table(manifests.setup_cfg, "tool:pytest"),
    )
    paths = [path for each in tables for path in " ".join(strings(each.get("pythonpath"))).split()]
    folders = (project.beside(path) for path in paths)
    return [f for f in folders if f is not None and not is_within(f, project.root)]


def editable(other: PythonManifests, project: ProjectFolder) -> str:
    """Return the line of a requirements file that installs another folder from this one."""
    path = posixpath.relpath(f"/{other.project.root}", f"/{project.root}")
    return f"-e {path if path.startswith('.') else f'./{path}'}"


def _direct(manifests: PythonManifests, workspace: UvWorkspace | None) -> Iterator[str | None]:
    """Yield the folders that pyproject.toml names anywhere, as a path or as a member."""
    project = manifests.project
    tables = (
        manifests.tool("uv", "sources"),
        manifests.tool("poetry", "dependencies"),
        *(table(group, "dependencies") for group in manifests.tool("poetry", "group").values()),
    )
    for source in (each for listed in tables for each in listed.values()):
        paths = (table(each).get("path") for each in (source if type(source) is list else [source]))
        yield from (project.beside(path) for path in paths if isinstance(path, str))
    if workspace and is_within(project.root, workspace.top.project.root):
        lists = [
            table(manifests.pyproject, "project"),
            manifests.pyproject.get("dependency-groups"),
        ]
        names = set(map(canonicalize_name, re.findall(r"['\"]([A-Za-z0-9][\w.-]*)", str(lists))))
        yield from (workspace.by_name[name].project.root for name in names & {*workspace.by_name})


def _modules(project: ProjectFolder) -> Iterator[str]:
    for path in project.files:
        found = re.fullmatch(r"(?:src/)?([A-Za-z]\w*)/__init__\.py", path, re.ASCII)
        if found and found[1] not in ("tests", "test", "docs", "scripts", "examples"):
            yield found[1]
