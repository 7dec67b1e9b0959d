"""A workspace's packages and their targets, as Cargo finds them. Paths are from the top."""

import fnmatch
import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from patchwarden.languages.project import ProjectFolder, is_within
from patchwarden.languages.tables import table

MANIFEST = "Cargo.toml"
DEPENDENCY_TABLES = re.compile(r"((dev|build)[-_])?dependencies")

_FOLDERS = {"bin": "src/bin", "test": "tests", "example": "examples", "bench": "benches"}
_AUTOMATIC = {"bin": "autobins", "test": "autotests"}

Table = Mapping[str, Any]


@dataclass(frozen=True)
class Target:
    """What `cargo test` builds and runs as one program."""

    kind: str
    """As Cargo's option names it: "lib", "bin", "test", "example", "bench" or "doc"."""
    name: str
    root: str
    harness: bool = True

    @property
    def options(self) -> tuple[str, ...]:
        return (f"--{self.kind}", *([] if self.kind in ("lib", "doc") else [self.name]))


@dataclass(frozen=True)
class Package:
    """A folder with a manifest that has a `[package]`."""

    folder: str
    manifest: Table
    workspace: Table

    @property
    def name(self) -> str:
        return str(table(self.manifest, "package").get("name", ""))

    def setting(self, key: str) -> str:
        """Return a key of `[package]`, which the workspace may hold for it."""
        value = table(self.manifest, "package").get(key, "")
        return str(
            table(self.workspace, "package").get(key, "") if isinstance(value, dict) else value
        )


@dataclass(frozen=True)
class Workspace:
    """A lone package is a workspace of one."""

    folder: str
    members: tuple[Package, ...]
    needs: Mapping[str, tuple[str, ...]]
    """By a package's folder, the folders of its path dependencies, members or not."""


def join(*parts: str) -> str:
    """Join paths. The top of the repository is empty."""
    path = posixpath.normpath(posixpath.join(*parts) or ".")
    return "" if path == "." else path


def workspace_of(project: ProjectFolder) -> Workspace:
    """Return the workspace that a folder with a manifest heads, or belongs to."""
    top = project.at("")
    folder = str(table(_manifest(top, project.root), "package").get("workspace", "."))
    folder = join(project.root, folder)
    while folder and "workspace" not in _manifest(top, folder):
        folder = posixpath.dirname(folder.lstrip("/"))
    found = _headed_by(top, folder)
    is_ours = folder == project.root or any(each.folder == project.root for each in found.members)
    return found if is_ours else _headed_by(top, project.root)


def _manifest(top: ProjectFolder, folder: str) -> Table:
    return top.toml(join(folder, MANIFEST))


def _headed_by(top: ProjectFolder, root: str) -> Workspace:
    head = _manifest(top, root)
    shared = table(head, "workspace")
    listed = [join(root, each) for each in _strings(shared.get("members"))]
    excluded = [join(root, each) for each in _strings(shared.get("exclude"))]
    folders = [posixpath.dirname(p) for p in top.files if posixpath.basename(p) == MANIFEST]

    def belongs(folder: str) -> bool:
        named = any(is_within(folder, each) for each in listed if each != root)
        return folder == root or named or not any(is_within(folder, each) for each in excluded)

    pending = [root, *(f for f in folders if any(_fits(f, each) for each in listed) and belongs(f))]
    patched = [join(root, path) for each in table(head, "patch").values() for path in _paths(each)]
    members, needs = {}, {}
    for folder in pending:
        if folder not in members and "package" in (manifest := _manifest(top, folder)):
            members[folder] = Package(folder, manifest, shared)
            direct = list(_path_dependencies(members[folder], root))
            needs[folder] = tuple(sorted({*direct, *patched} - {folder}))
            pending += [
                f for f in direct if "workspace" in head and is_within(f, root) and belongs(f)
            ]
    return Workspace(root, tuple(members[folder] for folder in sorted(members)), needs)


def _fits(folder: str, pattern: str) -> bool:
    # A `*` stays within one name.
    same_depth = "**" in pattern or folder.count("/") == pattern.count("/")
    return bool(folder) and same_depth and fnmatch.fnmatchcase(folder, pattern.replace("**/", "*"))


def _strings(value: object) -> list[str]:
    return [each for each in value if isinstance(each, str)] if isinstance(value, list) else []


def _paths(dependencies: object) -> list[str]:
    entries = dependencies.values() if isinstance(dependencies, dict) else ()
    return [str(each["path"]) for each in entries if isinstance(each, dict) and "path" in each]


def _path_dependencies(package: Package, root: str) -> Iterator[str]:
    platforms = table(package.manifest, "target")
    for holder in (package.manifest, *(table(platforms, name) for name in platforms)):
        for entries in (table(holder, key) for key in holder if DEPENDENCY_TABLES.fullmatch(key)):
            yield from (join(package.folder, path) for path in _paths(entries))
            inherited = {
                name: table(package.workspace, "dependencies", name)
                for name in entries
                if table(entries, name).get("workspace")
            }
            yield from (join(root, path) for path in _paths(inherited))


def targets_of(top: ProjectFolder, package: Package) -> list[Target]:
    """Return the targets that `cargo test` runs, in its order."""
    lib, settings = table(package.manifest, "lib"), table(package.manifest, "package")
    root = join(package.folder, str(lib.get("path", "src/lib.rs")))
    has_lib = root in top.files and ("lib" in package.manifest or settings.get("autolib", True))
    types = _strings(lib.get("crate-type", lib.get("crate_type"))) or ["lib"]
    found = []
    if has_lib and lib.get("test", True):
        found.append(Target("lib", package.name, root, bool(lib.get("harness", True))))
    for kind in _FOLDERS:
        found += _targets(top, package, kind)
    if has_lib and lib.get("doctest", True) and {"lib", "rlib", "proc-macro"} & set(types):
        found.append(Target("doc", package.name, root))
    return found


def _targets(top: ProjectFolder, package: Package, kind: str) -> Iterator[Target]:
    folder = join(package.folder, _FOLDERS[kind])
    usual = re.compile(rf"{re.escape(folder)}/([^/.][^/]*?)(/main)?\.rs")
    present = {found[1]: path for path in top.files if (found := usual.fullmatch(path))}
    if kind == "bin" and (main := join(package.folder, "src/main.rs")) in top.files:
        present = {package.name: main, **present}
    listed = package.manifest.get(kind)
    entries = (
        [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []
    )
    is_default, taken = kind in ("bin", "test"), set()
    for entry in entries:
        name = str(entry.get("name", ""))
        # The first edition lets a program of any name lie in src/main.rs.
        root = join(package.folder, str(entry.get("path", "src/main.rs")))
        root = root if "path" in entry else present.get(name, root)
        taken |= {name, root}
        if entry.get("test", is_default):
            yield Target(kind, name, root, bool(entry.get("harness", True)))
    automatic = not entries or package.setting("edition") not in ("", "2015")
    if is_default and table(package.manifest, "package").get(_AUTOMATIC[kind], automatic):
        unlisted = (pair for pair in present.items() if taken.isdisjoint(pair))
        yield from (Target(kind, name, root) for name, root in unlisted)
