"""What an ecosystem makes of a project: all that preparation and the bench need, as data."""

from pydantic import Field

from patchwarden.records.base import Record


class Toolchain(Record):
    """The base images that would do."""

    language: str
    """As in the local image `patchwarden-base/<language>:<version>`."""
    public: str
    """The public image, with `{version}` in its name."""
    versions: tuple[str, ...] = Field(min_length=1)
    """All that the project allows, best first. The first is pulled if none is at hand."""
    preferred: str | None = None
    """The version that the project asks for without needing it."""


class Recipe(Record):
    """Commands are for `sh`, and run in the project's folder."""

    ecosystem: str
    runner: str
    command: str
    """How a person runs the suite."""
    root: str = ""
    """The project's folder, from the top of the repository; empty for the top itself."""
    notes: tuple[str, ...] = ()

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
