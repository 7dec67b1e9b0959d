"""What a language makes of a project, as data: the images that would do, and the commands."""

import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

from pydantic import Field

from patchwarden.config.environment import Service
from patchwarden.errors import PreparationError
from patchwarden.records.base import Record

_VERSION = re.compile(r"\d{1,6}(?:\.\d{1,6}){0,2}")


Release = tuple[int, int, int]

NEWEST = 50
"""Stands for the last minor or patch number of a series. No real one is as high."""


def release(version: str, missing: int = 0) -> Release:
    """Read "3.12.1", or "3.12" with `missing` for what is left out."""
    major, minor, patch, *_ = (*map(int, version.split(".")), missing, missing)
    return major, minor, patch


class Toolchain(Record):
    """The base images that would do."""

    language: str
    """As in the local image `patchwarden-base/<language>:<version>`."""
    public: str
    """The public image, with `{version}` in its name."""
    versions: tuple[str, ...] = Field(min_length=1)
    """Tags that the project allows, best first. The first is pulled if none is at hand."""
    preferred: str | None = None
    """The version that the project asks for without needing it."""
    constraint: str = ""
    """Which releases the project allows, in its own words."""
    allowed: tuple[tuple[Release, Release | None], ...] = ()
    """The releases that the project allows: from the first of a pair, up to the second."""
    on_bookworm: tuple[str, ...] = ()
    """The versions whose public image is pinned to that Debian. Others have no such variant."""
    ask: str = ""
    """A command that prints the exact version."""

    def public_image(self, version: str) -> str:
        return self.public.format(version=version) + "-bookworm" * (version in self.on_bookworm)

    def allows(self, version: str) -> bool:
        """A tag such as "18" stands for the newest release of its series."""
        exact = release(version, NEWEST)
        return any(low <= exact and (not high or exact < high) for low, high in self.allowed)


@dataclass(frozen=True)
class Releases:
    """The published images of a language, from which a project's toolchain is chosen."""

    name: str
    title: str
    public: str
    ask: str
    oldest: str
    """The oldest series on which our drivers run. Its length is that of every series."""
    usual: tuple[str, ...]
    """Series to choose from where a project leaves the choice, best first. They limit nothing."""
    on_bookworm: tuple[str, ...] = ()

    def toolchain(
        self, constraint: str, admits: Callable[[Release], bool], asked: str | None = None
    ) -> Toolchain:
        """`admits` is what the text `constraint` means. `asked` is a series that is preferred."""
        allowed = _ranges(constraint, admits, release(self.oldest))
        if not allowed:
            raise PreparationError(
                f"The project needs {self.title} {constraint}, and no release from "
                f"{self.oldest} on fits that.",
                "Correct that, or name an image in environment.image.",
            )
        toolchain = Toolchain(
            language=self.name,
            public=self.public,
            versions=self.usual,
            constraint=constraint,
            allowed=allowed,
            on_bookworm=self.on_bookworm,
            ask=self.ask,
        )
        lowest = [self._series(low) for low, _ in allowed if low > release(self.oldest)]
        highest = [_just_below(high) for _, high in reversed(allowed) if high]
        tags = [*self.usual, *highest, *lowest, *([asked] if asked else ())]
        tags = [tag for tag in dict.fromkeys(tags) if self._is_tag(tag) and toolchain.allows(tag)]
        # A range that starts above every real release still names the series that is meant.
        tags = tags or [".".join(map(str, allowed[0][0]))]
        preferred = next((tag for tag in tags if self._series(release(tag)) == asked), None)
        tags.sort(key=lambda tag: tag != preferred)
        return toolchain.model_copy(update={"versions": tuple(tags), "preferred": preferred})

    def _series(self, exact: Release) -> str:
        return ".".join(map(str, exact[: self.oldest.count(".") + 1]))

    def _is_tag(self, tag: str) -> bool:
        """Leave out "3" for `<4`, which names no series, and "3.11.98" for `<3.11.99`."""
        return tag.count(".") >= self.oldest.count(".") and max(release(tag)[1:]) < NEWEST


def _ranges(
    constraint: str, admits: Callable[[Release], bool], oldest: Release
) -> tuple[tuple[Release, Release | None], ...]:
    """Whatever its syntax, a constraint changes its answer only next to a version that it names."""
    edges = {oldest}
    for a, b, c in map(release, _VERSION.findall(constraint)[:100]):
        edges |= {(a, 0, 0), (a, b, 0), (a, b, c), (a, b, c + 1), (a, b + 1, 0), (a + 1, 0, 0)}
    ranges: list[tuple[Release, Release | None]] = []
    for low, high in pairwise([*sorted(edge for edge in edges if edge >= oldest), None]):
        if low and admits(low):
            ranges.append((ranges.pop()[0] if ranges and ranges[-1][1] == low else low, high))
    return tuple(ranges)


def _just_below(limit: Release) -> str:
    """Return the tag of the last release before another: "18.4" for 18.5.0."""
    *kept, last = limit[: 3 if limit[2] else 2 if limit[1] else 1]
    return ".".join(map(str, (*kept, last - 1)))


class Member(Record):
    """One package, crate or module of a workspace. Folders are from the top of the repository."""

    folder: str
    name: str = ""
    """What the language's tools call it."""
    needs: tuple[str, ...] = ()
    """The folders of the members, or of other projects, that it or its tests depend on."""
    build: str = ""
    """Run before the recipe's `build`, in the members' order, where the tests may need it."""
    has_tests: bool = True


class Recipe(Record):
    """Commands are for `sh`, and run in the project's folder."""

    ecosystem: str
    runner: str
    command: str
    """How a person runs the suite."""
    root: str = ""
    """The project's folder, from the top of the repository; empty for the top itself."""
    members: tuple[Member, ...] = ()
    """What one installation serves. A lone project may leave it out, unless it needs another."""
    chosen: tuple[str, ...] = ()
    """The folders of the members whose tests run, if not all. The image does not depend on it."""
    collects_nested: bool = False
    """Its runner does not stop at a folder that holds a manifest of its own."""
    stands_alone: bool = False
    """It is installed by itself, even inside a project whose runner would collect its tests."""
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    """How what `setup` installs may differ from what the project's own CI gets."""

    toolchain: Toolchain | None = None
    image: str | None = None
    """Takes the place of the toolchain, as does `dockerfile`."""
    dockerfile: str | None = None

    files: dict[str, str] = Field(default_factory=dict, repr=False)
    """Put into the image first, by absolute path: a driver, say."""
    bootstrap: tuple[str, ...] = ()
    """Installs our own tools. Like `setup` and `finish`, it runs as root, with the network."""
    setup: tuple[str, ...] = ()
    """Installs the dependencies. The configuration may replace it."""
    has_own_setup: bool = False
    """The configuration has."""
    finish: tuple[str, ...] = ()
    fallbacks: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """For any of those commands, others to try in turn if it fails."""
    unlocked: tuple[str, ...] = ()
    """Those of the fallbacks that give up versions which the project locks or pins."""
    setup_env: dict[str, str] = Field(default_factory=dict)
    """Variables for those commands alone."""
    manifests: tuple[str, ...] = ()
    """The files, from the top of the repository, whose change calls for a new image."""

    build: str | None = None
    """Run offline, once in each container, before the tests or probes."""
    build_inputs: tuple[str, ...] = ()
    """Gitignore patterns. If given, `build` runs only where these differ from the image's."""
    services: tuple[Service, ...] = ()
    migrate: str | None = None
    """Run after `build`, once in each container that has the services beside it."""

    env: dict[str, str] = Field(default_factory=dict)
    path: tuple[str, ...] = ()
    """Folders that go before the image's PATH."""
    args: tuple[str, ...] = ()
    """More arguments for the runner."""
    options: dict[str, str] = Field(default_factory=dict)
    """Whatever else the language's runner needs to know."""
    without_ci: "Recipe | None" = Field(default=None, exclude=True, repr=False)
    """To fall back on, if this one holds anything from the project's CI."""

    @property
    def under_test(self) -> tuple[Member, ...]:
        """The members whose tests make up the suite."""
        every = self.members or (Member(folder=self.root),)
        return tuple(each for each in every if not self.chosen or each.folder in self.chosen)

    @property
    def label(self) -> str:
        """Tells it from the repository's other projects."""
        return f"{self.root or '.'} ({self.ecosystem})"

    @property
    def command_from_top(self) -> str:
        return f"cd {shlex.quote(self.root)} && {self.command}" if self.root else self.command

    @property
    def build_command(self) -> str | None:
        """All that must be built for the members under test, and for those that they need."""
        needed, waiting = {self.root}, [each.folder for each in self.under_test]
        needs = {each.folder: each.needs for each in self.members}
        while waiting:
            needed.add(folder := waiting.pop())
            waiting += needs.pop(folder, ())
        commands = [*(each.build for each in self.members if each.folder in needed), self.build]
        return " && ".join(filter(None, commands)) or None
