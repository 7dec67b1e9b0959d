"""What `python -m unittest` finds and pytest does not: other file names, and `load_tests`."""

from __future__ import annotations

import unittest
from collections.abc import Generator, Iterator
from typing import Any

import pytest


class LoadTests:
    """Collects as unittest would, for a project that is not written for pytest."""

    def __init__(self, pattern: str) -> None:
        self._pattern = pattern

    def pytest_configure(self, config: Any) -> None:
        config.addinivalue_line("python_files", self._pattern)

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, obj: object) -> list[object] | None:
        """Pass over a helper such as TestSuite, of which pytest warns: warnings may be errors."""
        if not isinstance(obj, type) or issubclass(obj, unittest.TestCase):
            return None
        return [] if any("__init__" in vars(kind) for kind in obj.__mro__[:-1]) else None

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if type(collector) is not pytest.Module or not report.passed:
            return
        if hasattr(collector.obj, "load_tests"):
            report.result.extend(
                pytest.Function.from_parent(collector, name=name, callobj=_runner(case))
                for name, case in self._added(collector.obj)
            )

    def _added(self, module: Any) -> Iterator[tuple[str, unittest.TestCase]]:
        """Yield the cases that pytest does not find by itself."""
        for case in _cases(
            unittest.TestLoader().loadTestsFromModule(module, pattern=self._pattern)
        ):
            if getattr(module, type(case).__name__, None) is not type(case):
                yield case.id(), case


def _cases(suite: Any) -> Iterator[unittest.TestCase]:
    if isinstance(suite, unittest.TestCase):
        yield suite
    else:
        for part in suite:
            yield from _cases(part)


def _runner(case: unittest.TestCase) -> Any:
    def run() -> None:
        result = unittest.TestResult()
        unittest.TestSuite([case]).run(result)
        if not result.wasSuccessful():
            problems = [text for _, text in result.errors + result.failures]
            pytest.fail("\n".join(problems) or "Unexpected success", pytrace=False)
        if result.skipped or result.expectedFailures:
            pytest.skip("Skipped, or expected to fail")

    return run
