"""An image with a patch's dependencies, made on top of the base's prepared image.

So whatever the patch leaves alone stays as the baseline had it, with all that its scripts built.
"""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from patchwarden.errors import EngineError, PreparationError
from patchwarden.host.scope import Scope
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.recipe import Recipe
from patchwarden.languages.update import Inventory, NotInstallable, Update, Updater, Want
from patchwarden.project import Project
from patchwarden.records.suite import Environment
from patchwarden.sandbox.container_runner import ContainerRunner
from patchwarden.sandbox.engine import Engine
from patchwarden.sandbox.install import INSTALLED_BY, SEAL, Installer, installing, label_of
from patchwarden.sandbox.prepare import digest, lock_on
from patchwarden.sandbox.suite_container import RESTORE
from patchwarden.sandbox.suite_runner import SuiteRunner
from patchwarden.sandbox.trees import Archives

_INVENTORY = "dev.patchwarden.inventory"


@dataclass(frozen=True)
class Updated:
    """A runner with the patch's dependencies. It lists those that changed, or were meant to."""

    runner: SuiteRunner
    before: Inventory
    after: Inventory
    unbuilt: tuple[str, ...]
    """The new packages whose install script was not run."""


def open_updated(
    scope: Scope,
    project: Project,
    recipe: Recipe,
    environment: Environment,
    updater: Updater,
    tree: str,
    wants: Sequence[Want],
) -> Updated:
    """Install from `tree`: the base, with manifests that were read. Raises `NotInstallable`."""
    engine, repository, base = Engine.connect(), project.repository, project.base
    top = ProjectFolder(repository, base, "", tree)
    used = label_of(engine, environment.image, INSTALLED_BY) or "".join(recipe.setup[:1])
    update = updater.update(recipe, used, top.at(recipe.root), wants)
    manifests = {
        p: new and new.blob for p, (_, new) in repository.differences(base.tree, tree).items()
    }
    names = sorted({want.name for want in wants})
    tag = digest(environment.image, manifests, names, update.model_dump(), SEAL)[:32]
    with lock_on(scope, tag):
        if not engine.use_prepared(tag):
            scope.report("Installing the patch's dependencies")
            try:
                _install(scope, engine, project, recipe, environment, update, top, names, tag)
            except _Failed as error:
                why = _explained(error.log, updater.failures, used in recipe.unlocked)
                raise NotInstallable(why) from error
            except PreparationError as error:
                raise NotInstallable(f"the installation failed. {error.message}") from error
        image = engine.use_prepared(tag)
    if image is None:
        raise EngineError("The prepared image was removed as it was made.", "Try again.")
    before, after = json.loads(label_of(engine, image.id, _INVENTORY))
    changed = environment.model_copy(
        update={"image": image.id, "key": digest(environment.key, image.id)}
    )
    recipe = recipe.model_copy(update={"env": recipe.env | update.test_env})
    return Updated(
        ContainerRunner(scope, engine, repository, base, recipe, changed, project.settings),
        _versions(before),
        _versions(after),
        tuple(" ".join(row[1:3]) for row in after if row[3:] and row not in before),
    )


class _Failed(Exception):
    def __init__(self, log: str) -> None:
        super().__init__()
        self.log = log


def _install(
    scope: Scope,
    engine: Engine,
    project: Project,
    recipe: Recipe,
    environment: Environment,
    update: Update,
    top: ProjectFolder,
    names: list[str],
    tag: str,
) -> None:
    parent = engine.image(environment.image)
    if parent is None:
        raise EngineError("The prepared image was removed while in use.", "Try again.")
    # The project's own variables must not switch anything back on.
    changes = {"files": update.files, "path": update.path, "env": recipe.env | update.env}
    recipe, seconds = recipe.model_copy(update=changes), project.settings.limits.prepare_seconds
    layers = Archives(scope, project.repository, project.base).layers(top.tree)
    with installing(scope, engine, parent, recipe, seconds) as installer:
        installer.open(parent, layers)
        for command in update.first:
            _run(installer, command)
        if update.in_tree:
            installer.must(RESTORE)
        before = _rows(_run(installer, update.inventory))
        for command in update.commands:
            _run(installer, command)
        after = _rows(_run(installer, update.inventory))
        if foreign := sorted(row[1] for row in after - before if row[0] == "origin"):
            raise NotInstallable(
                f"a package comes from {foreign[0][:120]}, which the base never uses"
            )
        installer.seal(top, pack=update.in_tree)
        telling = {*names, *(row[1] for row in before ^ after)}
        rows = [
            sorted(r for r in side if r[0] == "package" and r[1] in telling)
            for side in (before, after)
        ]
        engine.commit(installer.box.name, tag, {_INVENTORY: json.dumps(rows)}, scope.deadline)


def _run(installer: Installer, command: str) -> str:
    outcome, log = installer.attempt(command)
    if outcome.stop == "timed_out":
        raise NotInstallable("the installation ran out of time (limits.prepare_seconds)")
    if not outcome.ok:
        raise _Failed(log)
    return log


def _rows(log: str) -> set[tuple[str, ...]]:
    lines = re.findall(r"^(?:origin \S+|package \S+ \S+(?: script)?)", log, re.M)
    return {tuple(line.split()) for line in lines}


def _versions(rows: list[list[str]]) -> Inventory:
    return {name: frozenset(r[2] for r in rows if r[1] == name) for name in {r[1] for r in rows}}


def _explained(log: str, failures: Mapping[str, str], base_failed: bool) -> str:
    signs = ((re.search(sign, log), why) for sign, why in failures.items())
    found, why = next(((f, why) for f, why in signs if f), (None, "the installer failed"))
    if base_failed:
        why += " (the base's locked or pinned versions could not be installed either)"
    # An installer may go on to print its whole usage.
    start = log.rfind("\n", 0, max(found.start() - 200, 0)) + 1 if found else max(len(log) - 800, 0)
    return f"{why}:\n{log[start : start + 800]}"
