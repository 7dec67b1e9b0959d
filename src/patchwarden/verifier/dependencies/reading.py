"""Which of a patch's manifests and locks may enter a container with a network. Nothing runs."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from patchwarden.host.repository import EXECUTABLE, FILE, Entry
from patchwarden.languages import table
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.recipe import Recipe
from patchwarden.languages.update import NotInstallable, Reading, Updater, quoted
from patchwarden.project import Project
from patchwarden.records.patch import Candidate, Change
from patchwarden.verifier.rules.dependency_change import is_harmless
from patchwarden.verifier.verification import listed

UNUSED = "the tests' environment is not installed from it"
NO_INSTALLER = "no installer is known for this project"

_MAX_BYTES = 10 << 20


@dataclass(frozen=True)
class Manifests:
    """The changed files, as their language reads them."""

    updater: Updater
    readings: Mapping[str, Reading]
    inputs: frozenset[str]
    """Those of the read files that the installer is given. Others may still agree with it."""
    refused: Mapping[str, str]
    """Why each of the rest cannot be installed."""
    tree: str
    """All that enters the container: the base, with the `inputs`."""


def read_manifests(
    project: Project,
    recipe: Recipe,
    candidate: Candidate,
    paths: Collection[str],
    guarded: Collection[str] = (),
) -> Manifests:
    """Read each of these changed files. Those that are `guarded` keep the base's version anyway.

    Raises `NotInstallable` if none could be installed.
    """
    repository, base = project.repository, project.base
    updater = _updater(recipe)
    old = ProjectFolder(repository, base, "")
    new = ProjectFolder(repository, base, "", candidate.tree)
    used = updater.inputs(old.at(recipe.root))
    paths = {*paths, *(used if updater.checks_own_versions else ())}
    changes = [change for change in candidate.changes if change.path in paths]
    readings: dict[str, Reading] = {}
    refused: dict[str, str] = {}
    for change in changes:
        try:
            if change.path in guarded:
                raise NotInstallable("it is guarded")
            readings[change.path] = _read(updater, change, old, new)
        except NotInstallable as error:
            refused[change.path] = str(error)

    def base_with(chosen: Collection[str]) -> str:
        return repository.edit(base.tree, {p: _shown(new, p, readings[p]) for p in chosen})

    # The patch may add a list of requirements.
    used |= updater.inputs(ProjectFolder(repository, base, recipe.root, base_with(readings)))
    refused = {path: why if path in used else UNUSED for path, why in refused.items()}
    # A lock and its manifest make sense only together.
    if spoilt := used & refused.keys():
        why = f"it is installed together with {listed(spoilt)}, which cannot be"
        refused |= {path: why for path in used if path in readings and readings[path].wants}
    elif recipe.has_own_setup:
        why = "environment.setup installs the dependencies, and cannot be kept from running scripts"
        refused |= {path: why for path, reading in readings.items() if reading.wants}
    readings = {path: reading for path, reading in readings.items() if path not in refused}
    inputs = frozenset(used & readings.keys())
    return Manifests(updater, readings, inputs, refused, base_with(inputs))


def _updater(recipe: Recipe) -> Updater:
    # With `environment.command`, another language may have prepared the image.
    names = (recipe.ecosystem, recipe.toolchain and recipe.toolchain.language)
    for language in table.LANGUAGES:
        if language.name in names and language.updater:
            return language.updater
    raise NotInstallable(NO_INSTALLER)


def _read(updater: Updater, change: Change, old: ProjectFolder, new: ProjectFolder) -> Reading:
    path = change.path
    if not change.new:
        raise NotInstallable("the patch deletes it")
    if any(side.mode not in (FILE, EXECUTABLE) for side in (change.old, change.new) if side):
        raise NotInstallable("it is not a regular file")
    if new.files[path].size > _MAX_BYTES:
        raise NotInstallable("it is too large to read")
    try:
        reading = updater.read(path, old.text(path), new.text(path))
    except (ValueError, RecursionError) as error:
        raise NotInstallable(f"it cannot be read: {str(error)[:200]}") from error
    if keys := [key for key in reading.other_keys if not is_harmless(key)]:
        raise NotInstallable(
            f"it changes {listed(map(quoted, keys), 3)}, and only versions of packages from the "
            "base's indexes are installed"
        )
    return reading


def _shown(new: ProjectFolder, path: str, reading: Reading) -> Entry:
    """The installer gets the very text that was read, whatever the file's encoding."""
    return Entry(FILE, new.repository.store(reading.content or new.text(path).encode()))
