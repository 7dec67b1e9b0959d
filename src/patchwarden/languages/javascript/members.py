"""The packages of a workspace, and which of them use which."""

import posixpath
import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from patchwarden.languages.javascript.package import MANIFEST, Package
from patchwarden.languages.project import ProjectFolder, is_within
from patchwarden.languages.recipe import Member, Recipe

_READ = (
    "*.js",
    "*.jsx",
    "*.[cm]js",
    "*.ts",
    "*.tsx",
    "*.[cm]ts",
    "*.vue",
    "*.svelte",
    "*config*.json",
)
_UPWARDS = r"['\"]\.\./[^'\"]*"
_NO_ALIAS = ("include", "exclude", "files")
_LOCAL = re.compile(r"(?:file|link|portal):(.*)|(\.\.?/.*)")


def members_of(
    package: Package,
    ordered: Sequence[Package],
    builds: Mapping[str, Sequence[str]],
    tested: Collection[str],
    has_own_suite: bool,
) -> tuple[Member, ...]:
    """`ordered` are the package and its members. `builds` and `tested` go by their folders."""
    by_name = {each.name: each.project.root for each in package.members if each.name}
    uses = _mentions(package.project, by_name, [each.project.root for each in package.members])
    found = []
    for each in ordered:
        folder = each.project.root
        needs = {by_name[name] for name in each.dependencies if name in by_name}
        needs |= uses.get(folder, set()) | set(local_needs(each))
        if each is package:
            # Tests at the top may load any member. Without those, nothing here needs one.
            needs = {member.project.root for member in package.members} if has_own_suite else set()
        found.append(
            Member(
                folder=folder,
                name=each.name,
                needs=tuple(sorted(needs - {folder})),
                build=" && ".join(builds.get(folder, ())),
                has_tests=folder in tested,
            )
        )
    return tuple(found)


def local_needs(package: Package) -> list[str]:
    """Return the folders that a package depends on by path."""
    specs = filter(None, map(_LOCAL.fullmatch, package.dependencies.values()))
    folders = (package.project.beside(spec[1] or spec[2] or ".") for spec in specs)
    return sorted({folder for folder in folders if folder is not None} - {package.project.root})


def imported_packages(package: Package) -> list[str]:
    """Return the packages outside of this one that it imports by path."""
    project, found = package.project, set()
    for path, text in project.search(_UPWARDS, *_READ) if project.root else ():
        folder = _target(path, text)
        while folder and not folder.startswith("..") and not is_within(folder, project.root):
            if posixpath.join(folder, MANIFEST) in project.at("").files:
                found.add(folder)
                break
            folder = posixpath.dirname(folder)
    return sorted(folder for folder in found if not is_within(project.root, folder))


def files_under_test(recipe: Recipe, project: ProjectFolder) -> tuple[str, ...]:
    """Return the files of the chosen members, since one runner at the top may serve them all."""
    if not recipe.chosen:
        return ()
    folders = [member.folder for member in recipe.members]
    return tuple(
        path
        for path in map(project.from_top, project.files)
        if _owner(path, folders) in recipe.chosen
    )


def _mentions(
    project: ProjectFolder, by_name: Mapping[str, str], folders: Sequence[str]
) -> dict[str, set[str]]:
    """Packages are hoisted, so one may import another by name or by path, and not declare it."""
    by_name = {**dict(_aliases(project, folders)), **by_name}
    plain = (name for name in by_name if re.fullmatch(r"[\w@/.~#-]+", name))
    names = "".join(f"|['\"]{name.replace('.', '[.]')}['\"/]" for name in plain)

    def place(path: str) -> str:
        """What no member owns is told apart by its topmost folder."""
        first = path.removeprefix(project.from_top("")).partition("/")[0]
        return _owner(path, folders) or f"/{first}"

    uses: dict[str, set[str]] = {}
    for path, text in project.search(_UPWARDS + names, *_READ):
        used = place(_target(path, text)) if text[1:4] == "../" else by_name.get(text[1:-1])
        uses.setdefault(place(path), set()).update([used] if used else [])
    for places in uses.values():
        # Shared code stands for the members that it uses in turn.
        seen: set[str] = set()
        while shared := {each for each in places if each.startswith("/")} - seen:
            seen |= shared
            places.update(*(uses.get(each, ()) for each in shared))
    return {user: places & set(folders) for user, places in uses.items()}


def _aliases(project: ProjectFolder, folders: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield the names that TypeScript's `paths` give to members. Such a file may hold comments."""
    for path in filter(re.compile(r"[jt]sconfig[^/]*\.json").fullmatch, project.files):
        for name, target in re.findall(
            r'"([^"*]+?)(?:/\*)?"\s*:\s*\[\s*"([^"]+)"', project.text(path)
        ):
            if (member := _owner(project.beside(target) or "", folders)) and name not in _NO_ALIAS:
                yield name, member


def _target(path: str, quoted: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), quoted[1:]))


def _owner(path: str, folders: Sequence[str]) -> str | None:
    return max((folder for folder in folders if is_within(path, folder)), key=len, default=None)
