"""Run pytest as the project would, less whatever would hide a result: run REQUEST REPORT."""

from __future__ import annotations

import gc
import json
import os
import re
import sys
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from .bytecode import restore
from .canaries import CanaryPlugin
from .recorder import Recorder
from .selector import Selector
from .snapshots import UpdateSnapshots
from .unittests import LoadTests

# These act without being asked to.
_BLOCKED = ("randomly", "sugar", "enabler", "checkdocs", "pretty")
_ARGUMENTS = (
    *(f"-pno:{name}" for name in _BLOCKED),
    *("--continue-on-collection-errors", "--maxfail=0", "--color=no", "--tb=short"),
    *("-o", "required_plugins="),
)

# They are dropped, not overridden, so that it does not matter whether their plugin is installed.
_WITH_VALUE = re.compile(
    r"-n|--(numprocesses|maxprocesses|dist|tx|max-worker-restart|reruns|reruns-delay|only-rerun"
    r"|cov|cov-(report|config|fail-under|context|precision)|randomly-seed"
    r"|random-order-(bucket|seed)|(pylint|mypy)-(rcfile|config-file))"
)
_FLAGS = re.compile(
    r"-n\w+|--(cov-[\w-]+|no-cov[\w-]*|randomly-[\w-]+|random-order|reverse|looponfail|pdb|testmon"
    r"|sw|stepwise|lf|last-failed|ff|failed-first|nf|new-first|force-sugar"
    r"|(black|flake8|flakes|isort|mypy|pep8|pycodestyle|pydocstyle|pylint|ruff)(-[\w-]+)?)"
)


def _without_unwanted(arguments: list[str]) -> list[str]:
    kept = []
    awaits_value = False
    for argument in arguments:
        name, equals, _ = argument.partition("=")
        if awaits_value and not argument.startswith("-"):
            awaits_value = False
        elif _WITH_VALUE.fullmatch(name):
            awaits_value = not equals
        else:
            awaits_value = False
            if not _FLAGS.fullmatch(name):
                kept.append(argument)
    return kept


class Neutral:
    """Switches off the options that stop a run early, reorder it, or fail it for other reasons."""

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(
        self, early_config: Any, args: list[str]
    ) -> Generator[None, Any, None]:
        args[:] = _without_unwanted(args)
        early_config.known_args_namespace.cov_source = []
        yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: Any) -> None:
        config.option.verbose = min(config.option.verbose, 0)

    def pytest_collection_finish(self, session: Any) -> None:
        # A conftest.py may have set it again, and the first canary would then end the run.
        session.config.option.maxfail = 0


def main(request_path: str, report_path: str) -> int:
    """Run the request, which is deleted before any of the project's code can read it."""
    request = json.loads(Path(request_path).read_text(encoding="utf-8"))
    Path(request_path).unlink()
    # Only now, with pytest imported, may the tree supply modules, as under `python -m pytest`.
    extra = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    sys.path[:0] = [str(Path.cwd()), *(str(Path(part).absolute()) for part in extra if part)]
    sys.argv[:] = [str(Path(sys.executable).with_name("pytest"))]
    selector = Selector(request["tree"], request["files"], request["ids"])
    restore(request["bytecode"], selector.bears_on)
    canaries = CanaryPlugin(*request["canaries"])
    recorder = Recorder(report_path, selector, canaries)
    plugins = [Neutral(), selector, canaries, recorder]
    arguments = [*request["args"], *_ARGUMENTS]
    if request["unittest_pattern"]:
        plugins.append(LoadTests(request["unittest_pattern"]))
    if request.get("snapshots"):
        plugins.append(UpdateSnapshots())
    # pytest collects garbage several times as it ends, and need not go through its own code.
    gc.freeze()
    return recorder.close(int(pytest.main(arguments, plugins)))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
