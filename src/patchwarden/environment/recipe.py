"""What an ecosystem makes of a project: all that preparation and the bench need, as data."""

from pydantic import Field

from patchwarden.records.base import Record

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


class Recipe(Record):
    """Commands are for `sh`, and run in the project's folder."""

    ecosystem: str
    runner: str
    command: str
    """How a person runs the suite."""
    root: str = ""
    """The project's folder, from the top of the repository; empty for the top itself."""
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

    env: dict[str, str] = Field(default_factory=dict)
    path: tuple[str, ...] = ()
    """Folders that go before the image's PATH."""
    args: tuple[str, ...] = ()
    """More arguments for the runner."""
    options: dict[str, str] = Field(default_factory=dict)
    """Whatever else the ecosystem's runner needs to know."""
