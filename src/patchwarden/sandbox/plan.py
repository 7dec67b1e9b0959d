"""Working out how a repository is tested, by reading it."""

import posixpath
import re
from collections.abc import Sequence

from patchwarden.config.environment import EnvironmentSettings
from patchwarden.config.settings import CONFIG_PATH, Settings
from patchwarden.errors import InvalidInput, PreparationError, Unprovable
from patchwarden.host.path_rules import matches
from patchwarden.host.repository import SUBMODULE, Repository
from patchwarden.languages import table
from patchwarden.languages.base import Language
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.recipe import Recipe
from patchwarden.languages.roles import role_of
from patchwarden.records.patch import Base

_NOT_PROJECTS = (
    *(".*/", "node_modules/", "vendor/", "third_party/", "examples/", "example/"),
    *("docs/", "doc/", "tests/", "test/", "testdata/", "fixtures/"),
)
_MAX_FOLDERS = 50
_EXAMPLE = """
[environment]
image = "an image with your toolchain"
setup = ["a command that installs the dependencies"]
command = "a command that runs the tests and writes JUnit XML"
report = "the file that it writes"
"""


def plan(repository: Repository, base: Base, settings: Settings) -> Recipe:
    """Detect the project and how its tests run, and apply [environment] to that."""
    wanted = settings.environment
    top = ProjectFolder(repository, base, "")
    root = repository.prefix.rstrip("/") if wanted.root is None else wanted.root
    project = top.at("" if root == "." else root)
    if project.root and not project.files:
        raise InvalidInput(
            f"The commit has no folder {root}.", "Check --repo and environment.root."
        )
    languages = _languages(wanted)
    recipe = _find(project, languages, wanted)
    if recipe is None and wanted.root is None and project.root:
        recipe = _find(top, languages, wanted)
    if recipe:
        recipe = _configured(recipe, top, wanted)
        return recipe.model_copy(update={"services": settings.service or recipe.services})
    if not any(role_of(path, settings.layout) == "test" for path in top.files):
        raise Unprovable(
            "The repository has no tests, so no fix could be proved.",
            "Commit one test. If there are some, say how they run under [environment] "
            f"in {CONFIG_PATH}.",
        )
    raise PreparationError(
        "The way to run this repository's tests could not be detected.",
        f"Write this in {CONFIG_PATH}:\n{_EXAMPLE}",
    )


def _languages(wanted: EnvironmentSettings) -> Sequence[Language]:
    found = [language for language in table.LANGUAGES if wanted.ecosystem in (None, language.name)]
    if not found:
        names = ", ".join(language.name for language in table.LANGUAGES)
        raise InvalidInput(
            f"environment.ecosystem is {wanted.ecosystem!r}.", f"Use one of: {names}."
        )
    if wanted.command and wanted.ecosystem not in (None, "custom"):
        raise InvalidInput(
            f"environment.command has no effect with the ecosystem {wanted.ecosystem}.",
            "Remove one of the two settings.",
        )
    return found


def _find(
    project: ProjectFolder, languages: Sequence[Language], wanted: EnvironmentSettings
) -> Recipe | None:
    """Prefer a marked project here, then the only one below, then tests with no manifest."""
    marked = [e for e in languages if not e.markers or project.files.keys() & set(e.markers)]
    if recipe := _detect(project, marked, wanted):
        return recipe
    below = _below(project, languages, wanted) if wanted.root is None else []
    if len(below) > 1:
        raise PreparationError(
            f"There are several projects: {', '.join(recipe.root for recipe in below)}.",
            f'Choose one in {CONFIG_PATH}:\n\n[environment]\nroot = "{below[0].root}"\n',
        )
    return below[0] if below else _detect(project, languages, wanted)


def _detect(
    project: ProjectFolder, languages: Sequence[Language], wanted: EnvironmentSettings
) -> Recipe | None:
    for language in languages:
        if recipe := language.detect(project, wanted):
            return recipe.model_copy(update={"root": project.root})
    return None


def _below(
    project: ProjectFolder, languages: Sequence[Language], wanted: EnvironmentSettings
) -> list[Recipe]:
    folders: dict[str, list[Language]] = {}
    for language in languages:
        for path in project.files:
            folder, name = posixpath.split(path)
            if folder and name in language.markers and not matches(_NOT_PROJECTS, path):
                folders.setdefault(project.from_top(folder), []).append(language)
    found: list[Recipe] = []
    for folder in sorted(folders, key=lambda name: (name.count("/"), name))[:_MAX_FOLDERS]:
        nested = any(folder.startswith(f"{recipe.root}/") for recipe in found)
        if not nested and (recipe := _detect(project.at(folder), folders[folder], wanted)):
            found.append(recipe)
    return found


def _configured(recipe: Recipe, top: ProjectFolder, wanted: EnvironmentSettings) -> Recipe:
    if wanted.dockerfile and wanted.dockerfile not in top.files:
        raise InvalidInput(
            f"The commit has no file {wanted.dockerfile}.", "Check environment.dockerfile."
        )
    # A file that a command names, such as a script or a list of requirements, is a manifest too.
    named = {
        posixpath.normpath(posixpath.join(recipe.root, word))
        for word in re.findall(r"[\w./-]+", " ".join(wanted.setup or ()))
    }
    more = {
        p for p in top.files if p in named or (wanted.manifests and matches(wanted.manifests, p))
    }
    submodules = [path for path, entry in top.files.items() if entry.mode == SUBMODULE]
    notes = [f"Submodules are empty in containers: {', '.join(submodules)}."] if submodules else []
    changes = {
        "image": wanted.image or recipe.image,
        "dockerfile": wanted.dockerfile or recipe.dockerfile,
        "setup": recipe.setup if wanted.setup is None else wanted.setup,
        "warnings": recipe.warnings if wanted.setup is None else (),
        "manifests": tuple(sorted({*recipe.manifests, *more})),
        "migrate": wanted.migrate or recipe.migrate,
        "args": (*recipe.args, *wanted.args),
        "env": {**recipe.env, **wanted.env},
        "notes": (*recipe.notes, *notes),
    }
    if wanted.build:
        changes |= {"build": wanted.build, "build_inputs": ()}
    return recipe.model_copy(update=changes)
