"""What each language provides. To add one, write a folder and a row in table.py."""

from collections.abc import Callable
from dataclasses import dataclass

from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.recipe import Recipe
from patchwarden.languages.suite import SuiteCommand
from patchwarden.records.settings.environment import EnvironmentSettings
from patchwarden.records.suite import Selection


@dataclass(frozen=True)
class Language:
    """All that the rest of the program may know about one language."""

    name: str
    """As in `environment.ecosystem`."""
    markers: tuple[str, ...]
    """The names of files that mark a project's folder."""
    detect: Callable[[ProjectFolder, EnvironmentSettings], Recipe | None]
    """Returns None unless the folder holds tests of this kind. It runs nothing.

    `plan` then sets the recipe's root and applies the settings that mean the same everywhere:
    image, dockerfile, setup, manifests, build, args and env.
    """
    suite_command: Callable[[Recipe, ProjectFolder, Selection], SuiteCommand]
    """Says how to run a selection. The project shows the tree under test."""
