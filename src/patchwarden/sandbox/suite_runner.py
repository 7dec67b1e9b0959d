"""What the verifier and capabilities ask of whatever runs a repository's code."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from patchwarden.languages.recipe import Recipe
from patchwarden.languages.suite import EditScript
from patchwarden.records.base import Record
from patchwarden.records.suite import Command, CommandRun, Environment, Selection, SuiteRun


class EditCommand(Record):
    """A command that may change its copy of a tree."""

    tree: str
    argv: tuple[str, ...] | EditScript
    """A program to start at the top of the tree, or a language's own script."""
    seconds: float
    collect: bool = True
    """False where only success matters, and whatever it writes is thrown away."""


class EditResult(Record):
    """The tree that an `EditCommand` left, or why it left none."""

    tree: str | None
    """None if it failed. As untrusted as a worker's."""
    failure: str = ""
    """Completes "The command ...", and may end with what it printed."""


class Extent(NamedTuple):
    """How much of a project's tests stands for its suite. By default, all."""

    members: tuple[str, ...] = ()
    """Their folders."""
    files: tuple[str, ...] = ()


class Runner(Protocol):
    """Runs trees in network-none containers. Safe to use from several threads.

    A broken sandbox raises `EngineError`, and never shows as a result.
    """

    @property
    def environment(self) -> Environment: ...

    def test(self, tree: str, selections: Sequence[Selection]) -> Sequence[SuiteRun]:
        """Run each selection in turn, in one new container; stop after one that does not finish."""

    def execute(self, tree: str, commands: Sequence[Command]) -> Sequence[CommandRun]:
        """Run each command, with no sign of a test runner about it, and return a run for each."""


class SuiteRunner(Runner, Protocol):
    """The runner of one project."""

    def within(self, extent: Extent) -> "SuiteRunner":
        """Return a runner whose whole suite is only so much. It is cancelled with this one."""

    def run_edit(self, edit: EditCommand) -> EditResult:
        """Run a command on a copy of a tree, and return the tree that it leaves."""

    def install_tools(self, commands: Sequence[str]) -> str:
        """Run commands on the base, with the network, and return an image for `for_checks`."""

    def for_checks(self, image: str = "") -> "SuiteRunner":
        """Return a runner with no services and less patience, which is cancelled with this one."""

    def branch(self) -> "SuiteRunner":
        """Return a runner for work that may be given up with `cancel`."""

    def cancel(self) -> None:
        """Make the running and later calls on this runner raise `Cancelled`."""


class Part(NamedTuple):
    """One of the projects that a suite spans."""

    recipe: Recipe
    runner: SuiteRunner
