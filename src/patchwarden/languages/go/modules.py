"""The modules of a workspace, and which of them use which."""

import posixpath
import re

from patchwarden.languages.project import ProjectFolder, is_within
from patchwarden.languages.recipe import Member


def modules(project: ProjectFolder) -> list[str]:
    """Return the folders of the workspace's modules, or that of the only one."""
    text = re.sub("//.*", "", project.text("go.work"))
    uses = re.findall(r"^use\s*(?:\(([^)]*)\)|(\S+))", text, re.M)
    folders = [posixpath.normpath(word.strip('"')) for use in uses for word in "".join(use).split()]
    return [folder if folder.startswith(".") else f"./{folder}" for folder in folders] or ["."]


def members_of(project: ProjectFolder) -> tuple[Member, ...]:
    """In a workspace, a module may import another without requiring it."""
    folders = [folder for folder in map(project.beside, modules(project)) if folder is not None]
    texts = {folder: re.sub("//.*", "", project.at(folder).text("go.mod")) for folder in folders}
    paths = {
        f: "".join(re.findall(r'^\s*module\s+"?([\w./~-]+)', texts[f], re.M)[:1]) for f in folders
    }
    by_path = {path: folder for folder, path in paths.items() if path}
    needs = {
        folder: {
            project.at(folder).beside(local) for local in re.findall(r'=>\s*"?(\.[^\s"]*)', text)
        }
        for folder, text in texts.items()
    }
    regex = f'"({"|".join(path.replace(".", "[.]") for path in by_path)})(/[^"]*)?"'
    for file, text in project.search(regex, "*.go") if len(by_path) > 1 else ():
        users = [folder for folder in folders if is_within(file, folder)]
        used = [path for path in by_path if is_within(text.strip('"'), path)]
        if users and used:
            needs[max(users, key=len)].add(by_path[max(used, key=len)])
    return tuple(
        Member(
            folder=folder,
            name=paths[folder],
            needs=tuple(
                sorted(each for each in needs[folder] if each is not None and each != folder)
            ),
        )
        for folder in folders
    )


def is_left_out(project: ProjectFolder) -> bool:
    """Say whether a workspace above would make Go refuse this module, as it does not list it."""
    above = project
    while above.root and "go.work" not in above.files:
        above = above.at(posixpath.dirname(above.root))
    listed = map(above.beside, modules(above))
    return above is not project and "go.work" in above.files and project.root not in listed
