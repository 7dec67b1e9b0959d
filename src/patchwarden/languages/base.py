"""What each language provides. To add one, write a folder and a row in table.py."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TYPE_CHECKING

from patchwarden.config.environment import EnvironmentSettings
from patchwarden.languages.brackets import certain_error
from patchwarden.languages.ci_terms import CiTerms
from patchwarden.languages.edit import Edit
from patchwarden.languages.linters import Linting
from patchwarden.languages.markers import Markers
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.recipe import Recipe
from patchwarden.languages.suite import EditScript, SuiteCommand
from patchwarden.languages.syntax import Sign, Syntax
from patchwarden.languages.update import Updater
from patchwarden.languages.vocabulary import Vocabulary
from patchwarden.records.suite import Selection

if TYPE_CHECKING:
    from patchwarden.languages.source import SourceFile

Finder = Callable[["SourceFile"], Iterable[Sign]]
InlineTests = Callable[[bytes], Iterable[range]]
"""Given the content of a source file, returns the lines that are tests, counted from 0."""
ShadowedModule = Callable[[str, Collection[str], Collection[str], str], str | None]
"""Given a new file's path, the base's paths, the patch's paths and the project's folder."""


class FileKind(Enum):
    """What a path tells of a file. Patterns are in lower case, but for those of `TEST`."""

    TEST = auto()
    """Holds tests by its name alone. Folders of tests are the same for all, and in roles.py."""
    SHARED_SETUP = auto()
    """Holds no test, but the runner loads it for every test beneath it."""
    RUNNER_CONFIG = auto()
    """All of it steers the test runner."""
    AUTO_LOADED = auto()
    """Takes effect by being there, before any test imports it."""
    MANIFEST = auto()
    """Names dependencies in JSON, TOML or INI, so that it can be compared key by key."""
    BUILD = auto()
    """Says in any other form how the project is built or what it depends on."""
    VERSIONED = auto()
    """Holds the project's own version. A change to that alone is upkeep."""
    TYPE_HINTS = auto()
    """Is read only by type checkers, so any change to it is upkeep."""
    LOCK = auto()
    VENDORED = auto()
    GENERATED = auto()
    CACHE = auto()
    """Left behind by running code, and never part of a patch."""


@dataclass(frozen=True)
class RunnerTerms:
    """How a language's test runners are spoken to, and answer. Each text is a regex."""

    programs: str = ""
    """Their names in a shell command."""
    filters: str = ""
    """The arguments that pick some of the tests."""
    variables: tuple[str, ...] = ()
    """The environment variables that hold more arguments."""
    test_definition: str = ""
    """How a line that defines a test begins."""
    runs_whole_folders: bool = False
    """A file may be run for where it lies, whatever its name."""
    missing_name: str = ""
    """An error that says that something does not exist. Its one group is the name."""
    config_keys: Mapping[str, str] = field(default_factory=dict)
    """By the name of a file that holds other settings too, the dotted keys that steer a runner."""
    hooks: Finder | None = None
    """Finds code that enlists with a runner. Each sign's words follow "The patch"."""
    reveals: Finder | None = None
    """Finds what tells code that it is under test, where that is no mere name."""
    focus: Finder | None = None
    """Finds the marks that make a runner pass over all other tests."""


@dataclass(frozen=True)
class Packaging:
    """How code asks for a package, and how a project declares that its users get one."""

    manifests: tuple[str, ...]
    imports: Finder
    """Finds the packages that a file cannot do without, apart from the runtime's own."""
    declares: Callable[[Sequence["SourceFile"], str], bool]
    """Given the nearest manifests and what `imports` found."""


@dataclass(frozen=True)
class Language:
    """All that the rest of the program may know about one language."""

    name: str
    """As in `environment.ecosystem`."""
    suffixes: tuple[str, ...]
    """Of its code. A file with no known suffix belongs to the generic language."""
    files: Mapping[FileKind, str]
    """Gitignore patterns for each kind, with white space between them."""
    markers: tuple[str, ...]
    """The names of files that mark a project's folder."""
    detect: Callable[[ProjectFolder, EnvironmentSettings], Recipe | None]
    """Returns None unless the folder holds tests of this kind. It runs nothing.

    `plan` then sets the recipe's root and applies the settings that mean the same everywhere:
    image, dockerfile, setup, manifests, build, args and env.
    """
    suite_command: Callable[[Recipe, ProjectFolder, Selection], SuiteCommand]
    """Says how to run a selection. The project shows the tree under test."""
    snapshot_script: Callable[[Recipe, ProjectFolder, Selection], EditScript | None] | None = None
    """Says how to write anew the snapshots of tests in one file, if this runner has a way."""
    runners: RunnerTerms = field(default_factory=RunnerTerms)
    syntax: Mapping[str, Syntax] = field(default_factory=dict)
    """By suffix, how its files are read. The rules for code do not see a file without one."""
    vocabulary: Vocabulary = field(default_factory=Vocabulary)
    """What the rules for code need to know of its syntax and its libraries."""
    syntax_error: Callable[[Syntax | None, str], Sign | None] = certain_error
    """Given a file's syntax and text, finds an error that no version of the language accepts."""
    edit: type[Edit] = Edit
    """Tells the hunks that no test can be expected to need."""
    inline_tests: InlineTests | None = None
    """For a language that keeps tests in its source files. roles.py splits a patch by it."""
    with_examples_of: Callable[[bytes, bytes], bytes] | None = None
    """For one whose tests may lie in its documentation: gives code with another version's."""
    outline: str = ""
    """A query for its grammar, to find a renamed or emptied test. It captures each `@definition`
    and `@suite` with its `@name`; each `@call` with its `@arguments`; each `@check`, `@literal`,
    `@comment` and `@decorated` definition; each function as a `@scope`, and each bare `@exit`; what
    never fails as `@muted`; and a `@guarded` block with the `@handler` of its failures."""
    shadowed_module: ShadowedModule | None = None
    """Names the module of the runtime or runner in whose place a new file would be imported."""
    packaging: Packaging | None = None
    """Without it, the rule `undeclared-import` does not see this language."""
    updater: Updater | None = None
    """Without it, a patch's dependencies are never installed."""
    coverage: Markers | None = None
    """Without it, `untested-line` says that this language was not measured."""
    linting: Linting | None = None
    """Without it, a project has no checks but those of `[[check]]`."""
    ci: CiTerms | None = None
    """Without it, nothing is taken from a project's CI."""

    def patterns(self, kind: FileKind) -> tuple[str, ...]:
        """Return its gitignore patterns for one kind of file."""
        return tuple(self.files.get(kind, "").split())
