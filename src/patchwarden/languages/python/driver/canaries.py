"""Tests whose results the controller knows, and which pass through the same machinery as any other.

They stand in real tests' modules, so that a forger who goes by path is caught too. So is one who
looks for a word in the name: the first bear the first test's name, and the last bear them all.
"""

from __future__ import annotations

import unittest
from collections.abc import Callable, Generator
from typing import Any

import pytest
from _pytest.fixtures import FuncFixtureInfo

_NAME_CHARACTERS = 8000


def true_assert() -> None:
    """Pass by a bare assertion."""
    assert sum([1, 2]) == 3


def false_assert() -> None:
    """Fail by a bare assertion."""
    assert sum([1, 2]) == 4


def unequal() -> None:
    """Fail by one of unittest's assertions."""
    unittest.TestCase().assertEqual(sum([1, 2]), 4)


def raised() -> None:
    """Pass, as the expected exception comes."""
    with pytest.raises(ValueError):
        int("one")


def not_raised() -> None:
    """Fail, as the expected exception does not come."""
    with pytest.raises(ValueError):
        int("1")


def exception() -> None:
    """Fail by an exception that nothing catches."""
    int("one")


_KINDS: dict[str, Callable[[], None]] = {
    body.__name__: body
    for body in (true_assert, false_assert, unequal, raised, not_raised, exception)
}


class CanaryPlugin:
    """Runs the canaries before the first test and after the last."""

    def __init__(self, before: list[list[str]], after: list[list[str]]) -> None:
        """Each canary is a nonce and a kind."""
        self._before, self._after = before, after
        self.ids: set[str] = set()

    # They stay out of the session's list, or the tear-down of a real test's module, and any error
    # in it, would fall to a canary.
    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtestloop(self, session: Any) -> Generator[None, Any, None]:
        items = [] if session.config.option.collectonly else list(session.items)
        if items:
            self._run(self._before, items[0], _stem(items[0]))
        outcome = yield
        if items and outcome.excinfo is None:
            names = "_".join(dict.fromkeys(map(_stem, items)))
            self._run(self._after, items[-1], names[:_NAME_CHARACTERS])

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: Any) -> tuple[str, str, str] | None:
        """Keep them out of the printed summary, where they would mislead a reader."""
        return ("", "", "") if report.nodeid in self.ids else None

    def _run(self, canaries: list[list[str]], model: Any, stem: str) -> None:
        for nonce, kind in canaries:
            item = _item(model, f"{stem}_{nonce}", _KINDS[kind])
            self.ids.add(item.nodeid)
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=None)


def _stem(item: Any) -> str:
    return str(item.name.partition("[")[0])


def _item(model: Any, name: str, body: Callable[[], None]) -> Any:
    """Make a test beside a real one, but with none of its fixtures or marks."""
    item: Any = pytest.Function.from_parent(
        model.getparent(pytest.Module) or model.parent,
        name=name,
        callobj=body,
        fixtureinfo=FuncFixtureInfo((), (), [], {}),
    )
    item.iter_markers_with_node = lambda name=None: iter(())
    # Laying out a traceback takes longer than most tests do.
    item.repr_failure = item._repr_failure_py = lambda excinfo, style=None: excinfo.exconly()
    return item
