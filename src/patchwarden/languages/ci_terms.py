"""What a language says of how CI installs it, and runs its tests."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from patchwarden.languages.linters import Call
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.recipe import Recipe


class Widening(NamedTuple):
    """What CI adds so that more of the suite runs."""

    args: tuple[str, ...] = ()
    """For the runner."""
    packages: tuple[str, ...] = ()
    """The names of more dependencies."""
    install: str = ""
    """Installs those that it can, after `setup`. It changes no version, and never fails."""


@dataclass(frozen=True)
class CiTerms:
    """Each text is a regex."""

    tests: str
    """How a command that runs the tests begins."""
    actions: str
    """The actions that install the language."""
    version_inputs: tuple[str, ...]
    """Their inputs that name its version. With `-file`, each names a file that does."""
    variables: str
    """The variables that steer its tools, which are never taken over."""
    series: int = 2
    """How many numbers of a version name its image: two in `python:3.12`."""
    widen: Callable[[ProjectFolder, Recipe, Sequence[Call], Sequence[Call]], Widening] | None = None
    """Given a job's commands up to its last test, and those of them that run tests."""
    task_runners: tuple[tuple[str, str], ...] = ()
    """Files that say how the tests run, each with the command that reads it."""

    def runs_tests(self, call: Call) -> bool:
        return bool(re.match(f"(?:{self.tests})(?!\\S)", " ".join((call.program, *call.arguments))))
