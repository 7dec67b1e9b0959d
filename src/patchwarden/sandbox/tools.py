"""An image with a project's linters, on top of its prepared one.

So the tests never see those tools, and one that cannot be installed costs nothing but its check.
"""

from collections.abc import Sequence
from datetime import UTC, datetime

from patchwarden.errors import EngineError
from patchwarden.host.scope import Scope
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.recipe import Recipe
from patchwarden.sandbox.engine import Engine
from patchwarden.sandbox.install import SEAL, installing
from patchwarden.sandbox.prepare import digest, lock_on
from patchwarden.sandbox.suite_container import RESTORE
from patchwarden.sandbox.trees import Archives


def image_with(
    scope: Scope,
    engine: Engine,
    top: ProjectFolder,
    recipe: Recipe,
    prepared: str,
    commands: Sequence[str],
    seconds: float,
) -> str:
    """Return the id of an image in which these commands have run on the base, or have failed."""
    whole = digest(prepared, commands, SEAL)[:32]
    # A registry may fail only for a while, so an image that lacks a tool serves for one day.
    partial = digest(whole, str(datetime.now(UTC).date()))[:32]
    with lock_on(scope, whole):
        if image := engine.use_prepared(whole) or engine.use_prepared(partial):
            return image.id
        if not (parent := engine.image(prepared)):
            raise EngineError("The prepared image was removed while in use.", "Try again.")
        scope.report("Installing the project's linters")
        layers = Archives(scope, top.repository, top.base).layers(top.tree)
        recipe, tag = recipe.model_copy(update={"files": {}}), whole
        with installing(scope, engine, parent, recipe, seconds) as installer:
            installer.open(parent, layers)
            installer.must(RESTORE)
            for command in commands:
                outcome, log = installer.attempt(command)
                if not outcome.ok:
                    scope.report(f"A linter could not be installed: {log[-500:]}")
                    tag = partial
            installer.seal(top)
            engine.commit(installer.box.name, tag, {}, scope.deadline)
        if not (image := engine.use_prepared(tag)):
            raise EngineError("The prepared image was removed as it was made.", "Try again.")
    return image.id
