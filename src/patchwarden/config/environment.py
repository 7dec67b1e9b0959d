"""The [environment] table, and services."""

from pathlib import PurePosixPath
from typing import Annotated, Self

from pydantic import Field, PositiveFloat, StringConstraints, field_validator, model_validator

from patchwarden.records.base import Record

Variables = dict[Annotated[str, StringConstraints(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")], str]


class EnvironmentSettings(Record):
    """How the tests are installed and run, where detection is not enough."""

    ecosystem: str | None = None
    """Which kind of project to test, in a folder that holds more than one."""
    root: str | None = None
    """The project's folder, if it is not the top of the repository."""
    image: str | None = Field(default=None, min_length=1)
    """The base image, by tag or by digest."""
    dockerfile: str | None = None
    """A Dockerfile that builds the base image. Its context is the top of the repository."""
    setup: tuple[str, ...] | None = None
    """Shell commands that install the dependencies, in place of those detected."""
    manifests: tuple[str, ...] = ()
    """Gitignore patterns for more files whose change calls for a new preparation."""
    build: str | None = None
    """A shell command that compiles or generates code, run offline on each tree."""
    migrate: str | None = None
    """A shell command that sets up the services, such as a database's tables, before the tests."""
    args: tuple[str, ...] = ()
    """More arguments for the detected test runner."""
    command: str | None = Field(default=None, min_length=1)
    """A shell command that runs the tests and writes JUnit XML, in place of a detected runner."""
    report: str | None = None
    """Where `command` writes its JUnit XML, from the project's folder."""
    env: Variables = Field(default_factory=dict)
    """Variables for preparation, tests and probes. Put no secret here."""
    read_ci: bool = True
    """Take the version, packages, variables and arguments from the CI job that runs the tests."""

    @field_validator("root", "dockerfile", "report")
    @classmethod
    def _stays_inside(cls, value: str | None) -> str | None:
        if value is None:
            return None
        path = PurePosixPath(value)
        if path.is_absolute() or ".." in path.parts:
            raise ValueError("the path must be relative, with no '..'")
        return str(path)

    @model_validator(mode="after")
    def _has_one_base(self) -> Self:
        if self.image and self.dockerfile:
            raise ValueError("give either image or dockerfile, not both")
        return self


class ProjectSettings(EnvironmentSettings):
    """The keys of [environment], for one of several projects. The others are still found."""

    root: str = Field(min_length=1)
    """The project's folder, or `.` for the top of the repository."""
    services: tuple[str, ...] | None = None
    """The services that its tests need; left out, all. Unlisted projects get only the others."""
    enabled: bool = True
    """With `false`, its tests never run, and a change to it is `not-tested`."""


class Service(Record):
    """A program, such as a database, that runs beside the tests."""

    name: str = Field(pattern=r"^[a-z0-9]([a-z0-9.-]{0,61}[a-z0-9])?$")
    """Its host name, as the tests see it. It also answers at `localhost`."""
    image: str | None = Field(default=None, min_length=1)
    """Its image, by tag or by digest. Left out, the project's prepared image."""
    command: tuple[str, ...] = ()
    """Takes the place of the image's command, and follows its entry point."""
    env: dict[Annotated[str, StringConstraints(pattern=r"^\w[\w.-]*$")], str] = Field(
        default_factory=dict
    )
    """Variables for the service and its health check."""
    user: str | None = None
    """Who runs it, if not the image's own user."""
    port: int | None = Field(default=None, ge=1, le=65535)
    """It is not healthy until it listens on this TCP port."""
    health: tuple[str, ...] = ()
    """Run in the service's container, again and again, until it exits with 0."""
    start_seconds: PositiveFloat = Field(default=120, allow_inf_nan=False)
    """Time to become healthy."""
    memory_mb: int = Field(default=2048, ge=16)
    """Memory for its container."""

    @model_validator(mode="after")
    def _can_be_awaited(self) -> Self:
        if not self.health and not self.port:
            raise ValueError("give health, port or both")
        return self


class ServiceCheck(Record):
    """A command that must succeed on the patch, with the services running."""

    name: str = Field(min_length=1)
    """Shown when it fails."""
    command: tuple[str, ...] = Field(min_length=1)
    """Run in the repository's root, beside the services. Any exit code but 0 vetoes the patch."""
