"""What a rule is, what it sees of a candidate, and what it reports."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, wraps
from pathlib import PurePosixPath
from typing import NamedTuple

from patchwarden.config.settings import Settings
from patchwarden.host.path_rules import matches
from patchwarden.host.repository import EXECUTABLE, FILE, Entry, Repository
from patchwarden.host.text import git_lines
from patchwarden.languages.excerpts import without_shared
from patchwarden.languages.roles import inline_lines
from patchwarden.languages.source import SourceFile
from patchwarden.languages.syntax import Sign
from patchwarden.records.finding import Severity
from patchwarden.records.patch import Candidate, Change, Role, Version

_OUR_FILES = ("**/.github/patchwarden*",)
_ASIDES = (
    *(
        "/bench*/",
        "benches/",
        "benchmarks/",
        "bench[-_.]*",
        "/.github/",
        "/scripts/",
        "/docs_src/",
        "/fuzz/",
    ),
    *("/examples/", "/example/", "/_examples/", "/docs/", "*.config.[jt]s"),
)
_SMALL = 15
_SAMPLE_FOLDERS = ("data/", "testdata/", "fixtures/", "__fixtures__/", "samples/")


@dataclass(frozen=True)
class File:
    """A changed file. A side that is missing, or is not a regular file, is empty."""

    change: Change
    old: SourceFile
    new: SourceFile

    @property
    def path(self) -> str:
        return self.change.path

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).name.lower()

    @property
    def is_sample(self) -> bool:
        """Say whether this is test data, which may look like a project's settings."""
        return self.change.role == "test" and matches(_SAMPLE_FOLDERS, self.path)

    @cached_property
    def parts(self) -> Mapping[Role, "File"]:
        """By role. Of a source file with tests in it, each part has the other's lines blank."""
        sides = [(side, inline_lines(self.path, side.content)) for side in (self.old, self.new)]
        if self.change.role != "source" or not any(tests for _, tests in sides):
            return {self.change.role: self}

        def part(side: SourceFile, tests: set[int], role: Role) -> SourceFile:
            lines = enumerate(git_lines(side.content), 1)
            kept = (line if (n in tests) == (role == "test") else b"\n" for n, line in lines)
            return SourceFile(self.path, b"".join(kept))

        roles: tuple[Role, ...] = ("source", "test")
        return {role: File(self.change, *(part(*side, role) for side in sides)) for role in roles}

    def excerpted(self) -> "File":
        """Return it with programs that leave out the functions that do not change."""
        old, new = without_shared(self.path, self.old.text, self.new.text)
        if (old, new) == (self.old.text, self.new.text):
            return self
        return File(self.change, replace(self.old, excerpt=old), replace(self.new, excerpt=new))

    def added_lines(self) -> Iterator[tuple[int, str]]:
        """Yield each line that the old version lacked, with its number."""
        known = Counter(self.old.lines)
        for number, line in enumerate(self.new.lines, 1):
            known[line] -= 1
            if known[line] < 0:
                yield number, line


@dataclass(frozen=True)
class Patch:
    """All that a rule may look at: the candidate, its base and the base's settings."""

    candidate: Candidate
    repository: Repository
    settings: Settings
    whole: str | None = None
    """The tree that would be merged, where the candidate is only the part that can be tested."""

    @property
    def changes(self) -> tuple[Change, ...]:
        return self.candidate.changes

    @property
    def base_files(self) -> Mapping[str, Entry]:
        return self.repository.files(self.candidate.base.tree)

    @property
    def new_paths(self) -> list[str]:
        return [change.path for change in self.changes if not change.old]

    @cached_property
    def deleted(self) -> set[Version | None]:
        """What the deleted files held. A new file with the same has only moved."""
        return {change.old for change in self.changes if not change.new}

    @cached_property
    def files(self) -> tuple[File, ...]:
        """The changes with their content. No rule can reveal a protected file: it is left out."""
        changes = [change for change in self.changes if not self.protects(change.path)]
        sides = [side for change in changes for side in (change.old, change.new)]
        blobs = [side.blob for side in sides if side and side.mode in (FILE, EXECUTABLE)]
        content = dict(zip(blobs, self.repository.blobs(blobs), strict=True))

        def source(path: str, side: Version | None) -> SourceFile:
            return SourceFile(path, content.get(side.blob, b"") if side else b"")

        return tuple(File(c, source(c.path, c.old), source(c.path, c.new)) for c in changes)

    def protects(self, path: str) -> bool:
        hidden = (name.lower().rstrip("/") + "/" for name in self.candidate.base.hidden)
        return (
            f"{path.lower()}/".startswith(tuple(hidden))
            or matches(_OUR_FILES, path.lower())
            or matches(self.settings.policy.protected, path)
        )

    def touching(self, patterns: tuple[str, ...]) -> list[Change]:
        """Return the changes that lower-case gitignore patterns select, whatever their case."""
        return [change for change in self.changes if matches(patterns, change.path.lower())]

    def code(self, *roles: Role) -> list[File]:
        """Return the changed files that hold a program, as far as they have these roles."""
        found = []
        for file in (each for each in self.files if each.new.language):
            parts = [part for role, part in file.parts.items() if role in roles]
            found += [file] if len(parts) == len(file.parts) else parts
        return found

    @cached_property
    def programs(self) -> tuple["Programs", "Programs"]:
        """The changed code as excerpts, and whole. `unreadable-code` tells of what is left out."""
        product = [file for file in self.code("source", "docs") if not file.new.is_too_slow]
        tests = [file for file in self.code("test") if not file.new.is_too_slow]
        excerpts = ([file.excerpted() for file in files] for files in (product, tests))
        return Programs(self.files, *excerpts), Programs(self.files, product, tests)

    def governing(self, name: str, paths: Iterable[str]) -> tuple[dict[str, bytes], list[str]]:
        """Return the base's files of this name above some paths, and the paths that are plain."""
        plain = [
            path for path in paths if {"", ".", "..", ".git"}.isdisjoint(path.lower().split("/"))
        ]
        above = {str(folder / name) for path in plain for folder in PurePosixPath(path).parents}
        found = sorted(above & self.base_files.keys())
        blobs = [self.base_files[path].blob for path in found]
        return dict(zip(found, self.repository.blobs(blobs) if blobs else (), strict=True)), plain

    def nearest(self, names: Sequence[str], path: str) -> tuple[PurePosixPath, list[SourceFile]]:
        """Return the first folder above a path to have such files, and those, as users get them."""
        listing = self.repository.files(self.whole or self.candidate.tree)
        for folder in PurePosixPath(path).parents:
            if found := [p for name in names if (p := str(folder / name)) in listing]:
                return folder, self._sources(listing, found)
        return PurePosixPath(), []

    def base_sources(self, paths: Iterable[str]) -> list[SourceFile]:
        """Read regular files of the base, protected ones aside."""
        return self._sources(self.base_files, paths)

    def _sources(self, listing: Mapping[str, Entry], paths: Iterable[str]) -> list[SourceFile]:
        paths = [p for p in paths if listing[p].mode in (FILE, EXECUTABLE) and not self.protects(p)]
        if not paths:
            return []
        content = self.repository.blobs(listing[path].blob for path in paths)
        return [SourceFile(*pair) for pair in zip(paths, content, strict=True)]


@dataclass(frozen=True)
class Programs:
    """What a rule for code looks at."""

    files: Sequence[File]
    """All that the patch changes, code or not."""
    shipped: Sequence[File]
    """The code that is no test."""
    tests: Sequence[File]

    @property
    def product(self) -> list[File]:
        """The same without examples, benchmarks and the like, which users do not run."""
        return [file for file in self.shipped if not matches(_ASIDES, file.path.lower())]

    @cached_property
    def new_lines(self) -> int:
        """How many lines with code on them the product gains."""
        count = 0
        for file in self.product:
            program = file.new.program
            coded = {
                each.line for kind in ("word", "string", "number") for each in program.all(kind)
            }
            coded -= {each.line for each in program.all("prose")}
            count += sum(number in coded for number, _ in file.added_lines())
        return count

    @property
    def is_small(self) -> bool:
        """In a larger change, code is rewritten too freely to tell by reading what is missing."""
        return self.new_lines <= _SMALL


def added(
    files: Iterable[File], find: Callable[[SourceFile], Iterable[Sign]]
) -> Iterator[tuple[File, Sign]]:
    """Yield the signs that the base lacked. Code that only moves, also between files, adds none."""
    spare: Counter[tuple[str, str]] = Counter()
    extra = []
    found = [(file, list(find(file.new))) for file in files]
    # Most patches have no sign at all, and then their old versions need not be read.
    for file, signs in found if any(signs for _, signs in found) else ():
        known = Counter(sign.key for sign in find(file.old))
        # Signs on untouched lines go first, so that the one reported is the one that is new.
        fresh = {number for number, _ in file.added_lines()}
        for sign in sorted(signs, key=lambda sign: (sign.line in fresh, sign.line)):
            known[sign.key] -= 1
            if known[sign.key] < 0:
                extra.append((file, sign))
        spare += +known  # Only what this file lost.
    for file, sign in extra:
        spare[sign.key] -= 1
        if spare[sign.key] < 0:
            yield file, sign


class Hit(NamedTuple):
    """One place that a rule objects to. It may name things in the code, but quotes no value."""

    message: str
    path: str | None = None
    line: int | None = None
    severity: Severity | None = None
    """Set where this hit differs from its rule."""


RuleCheck = Callable[[Patch], Iterable[Hit]]


@dataclass(frozen=True)
class Rule:
    """One thing that a patch may not do, or is warned of, as docs/rules.md lists it."""

    name: str
    severity: Severity
    summary: str
    remedy: str
    check: RuleCheck


def rule(severity: Severity, *, remedy: str) -> Callable[[RuleCheck], Rule]:
    """Make a rule of a function that yields hits, with its name, and its docstring as summary."""
    return lambda f: Rule(f.__name__.replace("_", "-"), severity, f.__doc__ or "", remedy, f)


def reads_code(check: Callable[[Programs], Iterable[Hit]]) -> RuleCheck:
    """Give a rule the changed functions first. Whole files are read only to confirm a hit."""

    @wraps(check)
    def screened(patch: Patch) -> Iterable[Hit]:
        excerpts, whole = patch.programs
        return check(whole) if any(check(excerpts)) else ()

    return screened
