"""What a language makes of a project: all that preparation and the runner need, as data."""

from pydantic import Field

from patchwarden.languages.toolchain import Toolchain
from patchwarden.records.base import Record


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
    """Whatever else the language's runner needs to know."""
