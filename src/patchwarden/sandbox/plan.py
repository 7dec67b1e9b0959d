"""Working out how a repository is tested, by reading it."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass

from patchwarden.ci.recipe import with_ci
from patchwarden.config.environment import EnvironmentSettings, ProjectSettings, Service
from patchwarden.config.settings import CONFIG_PATH, Settings
from patchwarden.errors import InvalidInput, PreparationError, Unprovable
from patchwarden.host.path_rules import matches
from patchwarden.host.repository import Repository
from patchwarden.host.submodules import submodules
from patchwarden.languages import table
from patchwarden.languages.base import Language
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.recipe import Recipe
from patchwarden.languages.roles import role_of
from patchwarden.records.patch import Base
from patchwarden.sandbox.discovery import Found, Gap, code_folders, discover, stray_tests

_FOR_ONE = {"image", "dockerfile", "setup", "manifests", "build", "args"}
"""The keys of [environment] that describe how one project is installed and run."""
_EXAMPLE = """
[environment]
image = "an image with your toolchain"
setup = ["a command that installs the dependencies"]
command = "a command that runs the tests and writes JUnit XML"
report = "the file that it writes"
"""


@dataclass(frozen=True)
class Plan:
    """A repository's projects."""

    recipes: tuple[Recipe, ...]
    """At least one. The first is the one that [environment] describes."""
    gaps: tuple[Gap, ...] = ()
    has_lead: bool = True
    """False if the projects lie side by side, and the first is first only by its name."""
    code_folders: frozenset[tuple[str, str]] = frozenset()
    """Each project's label, with each of its topmost folders that holds code in its language."""
    strays: tuple[str, ...] = ()
    """Folders of tests that lie outside every project."""


def plan_projects(repository: Repository, base: Base, settings: Settings) -> Plan:
    """Detect the projects and how their tests run, and apply the settings to that."""
    wanted, top = settings.environment, ProjectFolder(repository, base, "")
    root = repository.prefix.rstrip("/") if wanted.root is None else wanted.root
    start = _folder(top, root, "--repo and environment.root")
    listed = [(each, _folder(top, each.root, "project.root")) for each in settings.project]
    found = _find(start, settings)
    if not found.recipes and wanted.root is None and start.root:
        found = _find(start := top, settings)
    found = Found(
        [r for r in found.recipes if not any(_is_about(*each, r) for each in listed)],
        [gap for gap in found.gaps if not any(_is_about(*each, gap) for each in listed)],
    )
    has_lead = len(found.recipes) == 1 or any(r.root == start.root for r in found.recipes)
    if found.recipes and not has_lead and (_is_for_one(wanted) or wanted.migrate):
        raise PreparationError(
            "[environment] describes one project, and there are several: "
            f"{', '.join(recipe.root for recipe in found.recipes)}.",
            f"In {CONFIG_PATH}, put those settings under:\n\n"
            f'[[project]]\nroot = "{found.recipes[0].root}"\n',
        )
    named = {name for each in settings.project for name in each.services or ()}
    services = [each for each in settings.service if each.name not in named]
    recipes = [
        _configured(recipe, top, _shared(wanted) if place else wanted, services)
        for place, recipe in enumerate(found.recipes)
    ]
    for own, folder in listed:
        if own.enabled:
            recipes.append(_listed(folder, own, settings))
        else:
            names = [own.ecosystem] if own.ecosystem else [e.name for e in table.LANGUAGES]
            found.gaps.extend(Gap(folder.root, name, "it is switched off") for name in names)
    if not recipes:
        raise _nothing_found(top, found.gaps, settings)
    code = [start.from_top(path) for path in start.files if table.is_code(path)]
    folders = frozenset(code_folders(recipes, code) if len(recipes) > 1 else ())
    strays = stray_tests(recipes, code, lambda path: role_of(path, settings.layout) == "test")
    return Plan(tuple(recipes), tuple(found.gaps), has_lead, folders, strays)


def _folder(top: ProjectFolder, root: str, setting: str) -> ProjectFolder:
    project = top.at("" if root == "." else root)
    if project.root and not project.files:
        raise InvalidInput(f"The commit has no folder {root}.", f"Check {setting}.")
    return project


def _is_about(own: ProjectSettings, folder: ProjectFolder, found: Recipe | Gap) -> bool:
    return found.root == folder.root and own.ecosystem in (None, found.ecosystem)


def _is_for_one(wanted: EnvironmentSettings) -> bool:
    return bool(_FOR_ONE & wanted.model_dump(exclude_defaults=True).keys())


def _shared(wanted: EnvironmentSettings) -> EnvironmentSettings:
    return EnvironmentSettings(env=wanted.env, read_ci=wanted.read_ci)


def _find(start: ProjectFolder, settings: Settings) -> Found:
    """Take what the settings name; else every marked project; else tests with no manifest."""
    wanted = settings.environment
    languages = _languages(wanted)
    if wanted.root is not None or wanted.command:
        recipe = _detect(start, languages, wanted)
        return Found([recipe] if recipe else [], [])
    found = discover(
        start,
        languages,
        lambda is_first: wanted if is_first else _shared(wanted),
        lambda path: role_of(path, settings.layout) == "test",
        _is_for_one(wanted),
    )
    for gap in found.gaps:
        # Another project must not quietly take the place of the one that leads.
        if gap.error and gap.root == start.root and (_is_for_one(wanted) or not found.recipes):
            raise gap.error
    if not found.recipes and (recipe := _detect(start, languages, wanted)):
        found.recipes.append(recipe)
    return found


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


def _detect(
    project: ProjectFolder, languages: Sequence[Language], wanted: EnvironmentSettings
) -> Recipe | None:
    """Prefer a language whose manifest is in the folder."""
    marked = [e for e in languages if not e.markers or project.files.keys() & set(e.markers)]
    for language in (*marked, *(each for each in languages if each not in marked)):
        if recipe := language.detect(project, wanted):
            return recipe.model_copy(update={"root": project.root})
    return None


def _listed(folder: ProjectFolder, own: ProjectSettings, settings: Settings) -> Recipe:
    shared = settings.environment
    reads_ci = own.read_ci and shared.read_ci
    own = own.model_copy(update={"env": shared.env | own.env, "read_ci": reads_ci})
    if not (recipe := _detect(folder, _languages(own), own)):
        raise InvalidInput(
            f"The way to run the tests of the project {own.root} could not be detected.",
            "Give its `command` and `report`, or set `enabled = false`.",
        )
    services = [s for s in settings.service if own.services is None or s.name in own.services]
    if unknown := set(own.services or ()) - {service.name for service in services}:
        raise InvalidInput(
            f"The project {own.root} names a service that is not there: {min(unknown)}.",
            "Add a [[service]] of that name.",
        )
    return _configured(recipe, folder.at(""), own, services)


def _nothing_found(top: ProjectFolder, gaps: Sequence[Gap], settings: Settings) -> Exception:
    if error := next((gap.error for gap in gaps if gap.error), None):
        return error
    if not any(role_of(path, settings.layout) == "test" for path in top.files):
        return Unprovable(
            "The repository has no tests, so no fix could be proved.",
            "Commit one test. If there are some, say how they run under [environment] "
            f"in {CONFIG_PATH}.",
        )
    return PreparationError(
        "The way to run this repository's tests could not be detected.",
        f"Write this in {CONFIG_PATH}:\n{_EXAMPLE}",
    )


def _configured(
    recipe: Recipe, top: ProjectFolder, wanted: EnvironmentSettings, services: Sequence[Service]
) -> Recipe:
    """Add what the project's CI says, and then the settings, which win."""
    plain = _applied(recipe, top, wanted, services)
    full = _applied(with_ci(top, recipe, wanted, bool(services)), top, wanted, services)
    is_same = full.model_dump(exclude={"notes"}) == plain.model_dump(exclude={"notes"})
    return full if is_same else full.model_copy(update={"without_ci": plain})


def _applied(
    recipe: Recipe, top: ProjectFolder, wanted: EnvironmentSettings, services: Sequence[Service]
) -> Recipe:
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
    changes: dict[str, object] = {
        "image": wanted.image or recipe.image,
        "dockerfile": wanted.dockerfile or recipe.dockerfile,
        "setup": recipe.setup if wanted.setup is None else wanted.setup,
        "has_own_setup": wanted.setup is not None,
        "warnings": recipe.warnings if wanted.setup is None else (),
        "manifests": tuple(sorted({*recipe.manifests, *more})),
        "services": tuple(services),
        "migrate": wanted.migrate,
        "args": (*recipe.args, *wanted.args),
        "env": {**recipe.env, **wanted.env},
        "notes": (*recipe.notes, *submodules(top.repository, top.tree).notes),
    }
    if wanted.build:
        members = tuple(each.model_copy(update={"build": ""}) for each in recipe.members)
        changes |= {"build": wanted.build, "build_inputs": (), "members": members}
    return recipe.model_copy(update=changes)
