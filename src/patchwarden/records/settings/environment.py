"""The [environment] table, and services."""

from pydantic import Field

from patchwarden.records.base import Record


class EnvironmentSettings(Record):
    image: str | None = None
    """The base image, by tag or by digest."""
    root: str | None = None
    """The project's folder, if it is not the top of the repository."""


class Service(Record):
    name: str
    """Its host name, as the tests see it."""


class ServiceCheck(Record):
    name: str = Field(min_length=1)
    """Shown when it fails."""
    command: tuple[str, ...] = Field(min_length=1)
    """Run in the repository's root, beside the services. Any exit code but 0 vetoes the patch."""
