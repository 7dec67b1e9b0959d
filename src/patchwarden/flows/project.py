"""Opening the repository at its trusted commit, with the configuration that commit holds."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from patchwarden.errors import InvalidInput
from patchwarden.flows.session import Options, Session
from patchwarden.flows.uncommitted import uncommitted_work
from patchwarden.host.deadline import Deadline
from patchwarden.host.places import cache_folder, checkout_top
from patchwarden.host.repository import Repository
from patchwarden.host.scope import Scope
from patchwarden.host.secrets import Secrets
from patchwarden.records.finding import Finding
from patchwarden.records.patch import Base
from patchwarden.records.settings.load import Configuration, load_configuration
from patchwarden.records.settings.root import CONFIG_PATH, Settings


@dataclass(frozen=True)
class Project:
    repository: Repository
    base: Base
    configuration: Configuration
    notes: tuple[Finding, ...] = ()

    @property
    def settings(self) -> Settings:
        return self.configuration.settings


@contextmanager
def unrecorded_scope() -> Iterator[Scope]:
    """Yield a scope for a command that only reads, and so may start no process or container."""

    def refuse(kind: str, name: str) -> None:
        raise AssertionError(f"a {kind} needs a run record")

    with tempfile.TemporaryDirectory(prefix="patchwarden-") as scratch:
        secrets = Secrets.from_environ(os.environ)
        yield Scope("", Path(scratch), cache_folder(), Deadline(), secrets, refuse, lambda _: None)


def read_project(scope: Scope, options: Options) -> Project:
    repository = Repository(options.repo, scope.folder("git"))
    commit = repository.resolve(options.commit)
    tree = repository.tree_of(commit)
    configuration = load_configuration(
        repository, tree, config=options.config, probes=options.probes, overrides=options.overrides
    )
    check_size(repository, tree, configuration.settings)
    branch = options.branch or repository.branch() or "main"
    base = Base(commit=commit, tree=tree, branch=branch, hidden=configuration.hidden)
    return Project(repository, base, configuration, _uncommitted(repository, tree, options))


def _uncommitted(repository: Repository, tree: str, options: Options) -> tuple[Finding, ...]:
    """Tell someone who has just edited the configuration why nothing changed."""
    top = checkout_top(options.repo)
    if options.config or options.commit != "HEAD" or not top or not (top / CONFIG_PATH).is_file():
        return ()
    committed = repository.read(tree, CONFIG_PATH) or b""
    if (top / CONFIG_PATH).read_bytes().splitlines() == committed.splitlines():
        return ()
    note = Finding(
        rule="uncommitted-configuration",
        severity="note",
        message=f"{CONFIG_PATH} has changes that are not committed, and so are not in force.",
        remedy="Commit them, or name the file with --config.",
    )
    return (note,)


def check_size(repository: Repository, tree: str, settings: Settings) -> None:
    """Refuse a tree that is too large to copy for each worker."""
    limit = settings.limits.repository_mb
    if (size := sum(entry.size for entry in repository.files(tree).values())) > limit * 2**20:
        raise InvalidInput(
            f"The repository's files take {size / 2**20:.0f} MB, over the limit of {limit} MB.",
            "Raise limits.repository_mb.",
        )


def open_project(session: Session, *, with_patch: bool = False) -> Project:
    """Read the project, record it, and start the run's clock.

    A run `with_patch` tells of uncommitted work itself, since that may be its very patch.
    """
    project = read_project(session.scope, session.options)
    configuration = project.configuration
    session.base = project.base
    session.findings += project.notes
    if not with_patch and session.options.commit == "HEAD":
        session.findings += uncommitted_work(
            project.repository, project.base, project.settings.layout
        )
    session.limit(project.settings.limits)
    session.log.append(
        "configuration",
        {
            "base": project.base.model_dump(mode="json"),
            "fingerprint": configuration.fingerprint,
            "settings": configuration.public(),
            "sources": dict(configuration.sources),
            "packs": dict(configuration.packs),
            "probes": [probe.name for probe in configuration.probes],
        },
    )
    return project
