"""What each ecosystem provides. They are listed in ecosystems.py."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from patchwarden.environment.project import Project
from patchwarden.environment.recipe import Recipe
from patchwarden.records.settings.environment import EnvironmentSettings
from patchwarden.records.suite import Selection, SuiteRun


class Unfinished(Exception):
    """A report does not show a whole run. The message is a sentence that says why."""


@dataclass(frozen=True)
class Trial:
    """One run of a test runner."""

    command: str
    """For `sh`, in the project's folder. It leaves one regular file at `places.REPORT`."""
    read: Callable[[bytes, int], SuiteRun]
    """Given the untrusted report and the exit code, ends with `results.conclude`.

    It raises `Unfinished`, or `ValueError` for a malformed report. The bench sees to limits, a
    missing report, the output and the time.
    """
    files: Mapping[str, bytes] = field(default_factory=dict)
    """Written first, by absolute path: into the tree, or under `places.EXCHANGE`."""


@dataclass(frozen=True)
class Ecosystem:
    name: str
    markers: tuple[str, ...]
    """The names of files that mark a project's folder."""
    detect: Callable[[Project, EnvironmentSettings], Recipe | None]
    """Returns None unless the folder holds tests of this kind. It runs nothing.

    `plan` then sets the recipe's root and applies the settings that mean the same everywhere:
    image, dockerfile, setup, manifests, build, args and env.
    """
    trial: Callable[[Recipe, Project, Selection], Trial]
    """Says how to run a selection. The project shows the tree under test."""
