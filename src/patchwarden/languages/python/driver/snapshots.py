"""Switching on whichever option makes this project's tests write their snapshots anew."""

from __future__ import annotations

import re
from collections.abc import Generator
from typing import Any

import pytest

_OF_PLUGINS = (
    *("--snapshot-update", "--inline-snapshot=create,fix", "--insta=update"),
    *("--regen-all", "--force-regen"),
)
_VERB = "(update|regen|regenerate|rewrite|overwrite)"
_NOUN = "(snapshot|golden|expected|expectation|baseline|reference|fixture|output)s?(_files)?"
_OF_A_PROJECT = re.compile(f"{_VERB}(_{_NOUN})?|{_NOUN}_{_VERB}")


class UpdateSnapshots:
    """Asks pytest's parser, once plugins and conftest.py files have added their options."""

    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(
        self, parser: Any, args: list[str]
    ) -> Generator[None, Any, None]:
        yield
        defaults = vars(parser.parse_known_args([]))
        switches = [name for name, value in defaults.items() if value is False]
        own = [f"--{name.replace('_', '-')}" for name in switches if _OF_A_PROJECT.fullmatch(name)]
        _, unknown = parser.parse_known_and_unknown_args([*_OF_PLUGINS, *own])
        self._found = [option for option in (*_OF_PLUGINS, *own) if option not in unknown]
        args.extend(self._found)

    def pytest_sessionstart(self) -> None:
        if not self._found:
            raise pytest.UsageError("No plugin or conftest.py offers to update snapshots.")
