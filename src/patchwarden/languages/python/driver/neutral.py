"""Switching off the options that stop a run early, reorder it, or fail it for other reasons."""

from __future__ import annotations

import re
from collections.abc import Generator
from typing import Any

import pytest

# These act without being asked to.
_BLOCKED = ("randomly", "sugar", "enabler", "checkdocs", "pretty")
ARGUMENTS = (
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


def without_hindrances(arguments: list[str]) -> list[str]:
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
    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(
        self, early_config: Any, args: list[str]
    ) -> Generator[None, Any, None]:
        args[:] = without_hindrances(args)
        early_config.known_args_namespace.cov_source = []
        yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: Any) -> None:
        config.option.verbose = min(config.option.verbose, 0)

    def pytest_collection_finish(self, session: Any) -> None:
        # A conftest.py may have set it again, and the first canary would then end the run.
        session.config.option.maxfail = 0
