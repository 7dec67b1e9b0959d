"""Finding the prepared image for a base commit, or making it if nobody has."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from patchwarden.config.settings import Settings
from patchwarden.errors import EngineError
from patchwarden.host.deadline import POLL_SECONDS
from patchwarden.host.repository import Repository
from patchwarden.host.scope import Scope
from patchwarden.host.submodules import submodules
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.recipe import Recipe
from patchwarden.records.patch import Base
from patchwarden.records.suite import Environment
from patchwarden.sandbox.engine import Engine
from patchwarden.sandbox.images import base_image, build_image, named_image, unmet_preference
from patchwarden.sandbox.install import SEAL, install
from patchwarden.sandbox.trees import Archives

# The base image stands for the first three, and the others have no effect on the image.
_NOT_IN_IMAGE = {
    *("toolchain", "image", "dockerfile"),
    *("notes", "command", "args", "build", "members", "chosen", "services", "migrate"),
    *("collects_nested", "stands_alone", "has_own_setup"),
}


def prepare(
    scope: Scope,
    engine: Engine,
    repository: Repository,
    base: Base,
    recipe: Recipe,
    settings: Settings,
) -> Environment:
    """Return the environment for a recipe. Its image is made anew only if an input changed."""
    top = ProjectFolder(repository, base, "")
    archives = Archives(scope, repository, base)
    seconds = settings.limits.prepare_seconds
    parent = base_image(engine, recipe, True, scope.deadline)
    if parent is None:
        assert recipe.dockerfile
        with lock_on(scope, base.tree):
            context = archives.whole(base.tree)
            parent = build_image(scope, engine, top, recipe.dockerfile, context, seconds)
    if note := unmet_preference(recipe, parent):
        scope.report(note)
    services = [
        (service.model_dump(), named_image(engine, service.image, True, scope.deadline).id)
        if service.image
        else service.model_dump()
        for service in recipe.services
    ]
    manifests = {path: top.files[path].blob for path in recipe.manifests if path in top.files}
    manifests |= submodules(repository, base.tree).held
    tag = digest(parent.id, manifests, recipe.model_dump(exclude=_NOT_IN_IMAGE), SEAL)[:32]
    image = engine.use_prepared(tag)
    if image is None:
        with lock_on(scope, tag):
            if not engine.use_prepared(tag):
                scope.report(f"Preparing the {recipe.ecosystem} environment on {parent.name}")
                layers = archives.layers(base.tree)
                install(scope, engine, top, layers, recipe, parent, tag, seconds)
            image = engine.use_prepared(tag)
    if image is None:
        raise EngineError("The prepared image was removed as it was made.", "Try again.")
    return Environment(
        ecosystem=recipe.ecosystem,
        runner=recipe.runner,
        base_image=parent.name,
        base_digest=parent.digest,
        image=image.id,
        key=digest(image.id, recipe.model_dump(exclude={"notes"}), services, base.hidden),
        command=recipe.command,
    )


def digest(*parts: object) -> str:
    """Return a key for anything that JSON can hold."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


@contextmanager
def lock_on(scope: Scope, name: str) -> Iterator[None]:
    """Let one run do the work while the others wait. A run that is killed lets go."""
    lock = FileLock(scope.cache / "locks" / f"{name}.lock")
    while not lock.is_locked:
        scope.deadline.check()
        try:
            lock.acquire(timeout=POLL_SECONDS)
        except Timeout:
            continue
        except OSError:
            break  # On a full disk, say. The lock only saves doing the work twice.
    try:
        yield
    finally:
        lock.release()
