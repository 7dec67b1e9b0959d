"""Suite runners on scratch repositories, in a real engine or on the fast runner."""

from dataclasses import dataclass

from patchwarden.config.settings import Settings
from patchwarden.host.repository import Repository
from patchwarden.host.scope import OWNER_LABEL
from patchwarden.records.suite import Command, Selection
from patchwarden.sandbox.container_runner import ContainerRunner
from patchwarden.sandbox.engine import Engine
from patchwarden.sandbox.plan import plan_projects
from patchwarden.sandbox.prepare import prepare
from tests.support.fast_runner import FastRunner
from tests.support.repos import base_of, tree_with

PASSING = "def test_ok():\n    pass\n"
PLAIN = {"tests/test_ok.py": PASSING}
"""The smallest project. All that add no manifest to it share one prepared image."""


def plan(repository, base, settings):
    """Return the recipe of a repository's first project."""
    return plan_projects(repository, base, settings).recipes[0]


def containers_of(scope):
    label = f"{OWNER_LABEL}={scope.owner}"
    return Engine.connect().api.containers(all=True, filters={"label": label})


@dataclass
class Prepared:
    repository: Repository
    runner: ContainerRunner

    def test(self, edits=None, **selection):
        (run,) = self.runner.test(tree_with(self.repository, edits or {}), [Selection(**selection)])
        return run

    def shell(self, script, edits=None):
        tree = tree_with(self.repository, edits or {})
        (run,) = self.runner.execute(tree, [Command(argv=("sh", "-c", script))])
        return run


def prepared(scope, repository, hidden=(), driver=None, **tables):
    """Return the real runner, or the fast one if given its warm Python as `driver`."""
    settings, base = Settings(**tables), base_of(repository, hidden)
    recipe = plan(repository, base, settings)
    if driver:
        return Prepared(repository, FastRunner(scope, repository, base, recipe, settings, driver))
    engine = Engine.connect()
    environment = prepare(scope, engine, repository, base, recipe, settings)
    runner = ContainerRunner(scope, engine, repository, base, recipe, environment, settings)
    return Prepared(repository, runner)
