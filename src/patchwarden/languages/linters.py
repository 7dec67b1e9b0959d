"""What a language says of the tools that lint, format or type-check its code."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple, Self

from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.recipe import Recipe
from patchwarden.languages.shell import ASSIGNMENT, ShellWords, simple_commands, unquoted

_PLACED = re.compile(
    r"^(?:vet: |\s*)([^\s:(][^:\n]{0,500}?)(?::(\d{1,9})(?::\d+)*|\((\d{1,9}),\d+\))(?::| -) (.+)",
    re.M,
)
# A variable there names an interpreter or a wrapper, as in `$PYTHON -m mypy`.
_LEADING = re.compile(r"""if|then|else|do|time|exec|env|export|sudo|[!{]|"?\$[({]?\w+[)}]?"?|-m""")


class Complaint(NamedTuple):
    """One thing that a tool objects to. Without a line, it is about the whole file."""

    path: str
    line: int | None
    message: str


def placed(output: str) -> Iterator[Complaint]:
    """Read `path:line: message`, and the few other ways in which compilers write that."""
    for path, line, in_brackets, message in _PLACED.findall(output):
        if not re.match(r"(note|information):", message):
            yield Complaint(path, int(line or in_brackets), message.strip())


@dataclass(frozen=True)
class Hook:
    """How pre-commit chooses the files for a command."""

    include: tuple[re.Pattern[str], ...] = ()
    exclude: tuple[re.Pattern[str], ...] = ()
    types: tuple[str, ...] = ()
    passes_files: bool = True
    isolated: bool = True
    """Whether it has an environment of its own, without the project's dependencies."""


@dataclass(frozen=True)
class Call:
    """One simple command that the project runs somewhere."""

    words: ShellWords
    folder: str
    """From the top of the repository."""
    source: str
    """The file that led to it."""
    version: str = ""
    """Of its program, if one is named."""
    packages: tuple[str, ...] = ()
    """What is installed for it, as its language's installer would be told."""
    hook: Hook | None = None
    tasks: tuple[str, ...] = ()
    """The names of the scripts, targets or environments that led to it."""
    env: tuple[tuple[str, str], ...] = ()
    """The variables that it is given, in the order in which they were set. `$` marks a doubt."""

    @property
    def program(self) -> str:
        return posixpath.basename(unquoted(self.words[0]))

    @property
    def arguments(self) -> list[str]:
        return [unquoted(word) for word in self.words[1:]]

    def values(self, *options: str) -> list[str]:
        """Return what is given for these options, after a space or a `=`."""
        words = [part for word in self.arguments for part in _split_option(word)]
        return [unquoted(b) for a, b in pairwise(words) if a in options]

    def after_options(self, skip: int, with_value: str = "") -> Self:
        """Return the command that a wrapper runs, given the words and options that are its own."""
        words = self.words[skip:]
        while words and words[0].startswith("-"):
            words = words[2 if words[0] in with_value.split() else 1 :]
        return replace(self, words=words)

    def at(self, folder: str) -> Self:
        joined = posixpath.normpath(posixpath.join(self.folder, folder))
        return replace(self, folder="" if joined == "." else joined)

    def script(self, text: str, task: str = "") -> Iterator[Self]:
        """Yield the commands of a script that this call runs. A task never calls itself."""
        if task and task in self.tasks:
            return
        here = replace(self, tasks=(*self.tasks, task) if task else self.tasks)
        branches = 0
        for words in simple_commands(text):
            branches += (words[0] in ("if", "case")) - (words[0] in ("fi", "esac"))
            given, exported = here.env, False
            while words and (_LEADING.fullmatch(words[0]) or ASSIGNMENT.match(words[0])):
                name, is_set, value = words[0].partition("=")
                exported |= name == "export"
                # What is exported under a condition may or may not hold afterwards.
                value = "$UNKNOWN" if exported and branches > 0 else unquoted(value)
                given += ((name, value),) if is_set else ()
                words = words[1:]
            if exported:
                here = replace(here, env=given)
                continue
            words = (*(re.sub(r"^\$\{\w+\}", "", word) for word in words[:1]), *words[1:])
            if words[:1] == ("cd",):
                # A computed folder is nearly always the top of the project.
                here = here if len(words) < 2 or "$" in words[1] else here.at(unquoted(words[1]))
            elif words:
                yield replace(here, words=words, env=given)


def _split_option(word: str) -> list[str]:
    return word.split("=", 1) if word.startswith("--") else [word]


@dataclass(frozen=True)
class Linter:
    """A linter, formatter or type checker. Lists of words have white space between them."""

    name: str
    """As in `[[check]]`."""
    command: str
    """How its command begins."""
    suffixes: tuple[str, ...]
    check: str = ""
    """The arguments that make it write nothing, and report in the form that `read` knows."""
    fix: str = ""
    """Those that make it format, or apply its safe fixes."""
    modes: str = ""
    """The options of the project's own command that those two replace."""
    with_value: str = ""
    """Its options whose value is a separate word, and could be taken for a path."""
    passes_on: bool = False
    """What follows `--` are options for another program, and not paths."""
    read: Callable[[str], Iterable[Complaint]] | None = placed
    """None for a formatter, which only names files."""
    codes: tuple[int, ...] = (1,)
    """The exit codes by which it complains. With any other but 0, it has crashed."""
    whole: bool = False
    """A change to one file can make it complain of another, so it runs as the project runs it."""
    skips_named_files: bool = True
    """Whether its exclusions hold for a file that is named on the command line."""
    unresolved: str = ""
    """A regex for its complaint of an import that is not installed."""
    hooks: str = ""
    """The ids of its pre-commit hooks."""
    hook_defaults: ShellWords = ()
    action: str = ""
    """A regex for the GitHub actions that run it."""
    settings: str = ""
    """The files that configure it: a glob, or `file:text` for one that must hold that text."""
    always: bool = False
    """It runs wherever it has settings, and not only in a project that names no other tool."""


class Tool(NamedTuple):
    """How a linter gets into the image."""

    commands: tuple[str, ...] = ()
    """Each runs with the network, on the base. None, if the project's own set-up brings it."""
    path: str = ""
    """The folder of its program, unless that is on the PATH."""


@dataclass(frozen=True)
class Linting:
    """A language's tools, and the ways in which its projects call them."""

    linters: tuple[Linter, ...]
    """Those that fix do so in this order, so formatters come last."""
    tool: Callable[[ProjectFolder, Recipe, Linter, Call], Tool]
    unfold: Callable[[ProjectFolder, Call], Sequence[Call] | None] | None = None
    """Gives the commands behind a wrapper or a task runner; None for any other command."""
    tasks: Callable[[ProjectFolder], Iterable[Call]] | None = None
    """Gives a call for each task that a project declares, whether or not CI runs it."""
    installs: Callable[[Call], Iterable[str]] | None = None
    """Gives the packages that a command installs, for `Call.packages`."""
