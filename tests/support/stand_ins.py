"""What most tests use in place of a slow start. tests/conftest.py says which do."""

from contextlib import contextmanager
from typing import NamedTuple

from patchwarden.agent import launch
from patchwarden.fixing import brief
from patchwarden.sandbox.interpreter import describe
from patchwarden.verifier import testbed
from tests.support.fast_runner import DRIVER_IMPORTS, FastRunner
from tests.support.repos import ROOT
from tests.support.warm import warm_python

_WORKER_IMPORTS = "import patchwarden.worker.graph, patchwarden.worker.compatible, openai.resources"
_COMMAND_IMPORTS = f"""
import sys
sys.path.append({str(ROOT)!r})
import patchwarden.cli.main, patchwarden.fixing.check, patchwarden.fixing.flow, {__name__}
"""
_COMMAND = """
import runpy
from {module} import StandIns
{stand_ins!r}.install(setattr)
runpy.run_module("patchwarden", run_name="__main__")
"""


class StandIns(NamedTuple):
    """The warm Pythons of a test session. With no `driver`, the suite runner is the real one."""

    worker: list[str]
    controller: list[str]
    driver: list[str] | None

    def install(self, replace):
        """Put them into the product, given a function such as `setattr`."""
        real = launch.worker_command

        def worker_command(worker, scope):
            command = real(worker, scope)
            return [*self.worker, command[-1]] if worker == "python" else command

        replace(launch, "worker_command", worker_command)
        if self.driver:
            replace(testbed, "open_runner", self._open_runner)
            replace(brief, "interpreter_of", lambda recipe: describe(recipe, None))

    def _open_runner(self, run, project, recipe):
        parts = (project.repository, project.base, recipe, project.settings)
        runner = FastRunner(run.scope, *parts, self.driver)
        return run.spawn(lambda: runner)

    def command(self):
        """Return what stands for `python -m patchwarden`, with these installed in it."""
        return [*self.controller, _COMMAND.format(module=__name__, stand_ins=self)]


@contextmanager
def started():
    """Yield stand-ins, each of which costs next to nothing until it is used."""
    with (
        warm_python(_WORKER_IMPORTS) as worker,
        warm_python(_COMMAND_IMPORTS) as controller,
        warm_python(DRIVER_IMPORTS) as driver,
    ):
        yield StandIns(worker, controller, driver)
