"""Where every flow gets its suite runner."""

from concurrent.futures import Future

from patchwarden.environment.bench import ContainerBench
from patchwarden.environment.images import base_image
from patchwarden.environment.install import warnings_of
from patchwarden.environment.prepare import prepare
from patchwarden.host.engine import Engine
from patchwarden.languages.recipe import Recipe
from patchwarden.project import Project
from patchwarden.records.finding import Finding
from patchwarden.records.suite import Bench
from patchwarden.runs.context import RunContext
from patchwarden.runs.retention import is_due


def open_runner(run: RunContext, project: Project, recipe: Recipe) -> Future[Bench]:
    """Fail now without an engine or a base image; then prepare the project's image on the side."""
    scope, settings, repository, base = (
        run.scope,
        project.settings,
        project.repository,
        project.base,
    )
    engine = Engine.connect()
    base_image(engine, recipe, pull=True, deadline=scope.deadline)

    def prepared() -> Bench:
        environment = prepare(scope, engine, repository, base, recipe, settings)
        run.note(
            Finding(rule="environment", severity="warning", message=message)
            for message in warnings_of(engine, environment.image)
        )
        if is_due(scope.cache, "purge-images"):
            run.spawn(lambda: engine.purge_images(settings.limits.retention_days))
        return ContainerBench(scope, engine, repository, base, recipe, environment, settings)

    return run.spawn(prepared)
