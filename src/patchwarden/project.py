"""Opening the repository at its trusted commit, with the configuration that commit holds."""

import os
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from patchwarden.config.load import Configuration, load_configuration
from patchwarden.config.settings import CONFIG_PATH, Layout, Settings
from patchwarden.errors import InvalidInput
from patchwarden.host.deadline import Deadline
from patchwarden.host.files import cache_folder, checkout_top
from patchwarden.host.git import GitFailed
from patchwarden.host.repository import Repository
from patchwarden.host.scope import Scope
from patchwarden.host.secrets import Secrets
from patchwarden.host.worktree import Worktree
from patchwarden.languages.roles import role_of
from patchwarden.records.finding import Finding
from patchwarden.records.patch import Base
from patchwarden.runs.context import Options, RunContext

_MOST_SHOWN = 5


@dataclass(frozen=True)
class Project:
    """A repository at its trusted commit, and the settings in force."""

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
    """Resolve the trusted commit and load its configuration, without recording anything."""
    repository = Repository(options.repo, scope.folder("git"))
    commit = repository.resolve(options.commit)
    tree = repository.tree_of(commit)
    configured = repository.tree_of(options.settings_commit) if options.settings_commit else tree
    configuration = load_configuration(
        repository,
        configured,
        config=options.config,
        probes=options.probes,
        overrides=options.overrides,
    )
    check_size(repository, tree, configuration.settings)
    chosen = options.branch or configuration.settings.pull_request.base
    branch = chosen or repository.branch() or "main"
    base = Base(commit=commit, tree=tree, branch=branch, hidden=configuration.hidden)
    return Project(
        repository, base, configuration, _uncommitted_settings(repository, tree, options)
    )


def _uncommitted_settings(
    repository: Repository, tree: str, options: Options
) -> tuple[Finding, ...]:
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


def open_project(run: RunContext, *, with_patch: bool = False) -> Project:
    """Read the project, record it, and start the run's clock.

    A run `with_patch` tells of uncommitted work itself, since that may be its very patch.
    """
    project = read_project(run.scope, run.options)
    configuration, limits = project.configuration, project.settings.limits
    run.log.append("base", project.base)
    run.note(project.notes)
    if not with_patch and run.options.commit == "HEAD":
        run.note(uncommitted_work(project.repository, project.base, project.settings.layout))
    run.scope.deadline.restart(limits.budget_seconds)
    run.log.append("limits", limits)
    run.log.append(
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


def rebased(run: RunContext, project: Project, commit: str, branch: str | None = None) -> Project:
    """Move the base to another commit. The settings stay those of the trusted one."""
    tree, branch = project.repository.tree_of(commit), branch or project.base.branch
    base = project.base.model_copy(update={"commit": commit, "tree": tree, "branch": branch})
    run.log.append("base", base)
    return replace(project, base=base)


def uncommitted_work(
    repository: Repository, base: Base, layout: Layout, seen: Collection[str] = (), commit: str = ""
) -> list[Finding]:
    """Return a note if the checkout differs from its HEAD in other files than those `seen`.

    There is none if the run is about a `commit`, by default the base's, that is not checked out.
    """
    paths: list[str] = []
    with suppress(GitFailed, InvalidInput, OSError):
        top = checkout_top(repository.checkout)
        if top and repository.resolve("HEAD") == (commit or base.commit):
            paths = [p for p in _differing(repository, top, layout) if p not in seen]
    if not (paths := [path for path in paths if not path.startswith(base.hidden)]):
        return []
    more = f" and {len(paths) - _MOST_SHOWN} more" if len(paths) > _MOST_SHOWN else ""
    message = f"Uncommitted work was not seen: {', '.join(paths[:_MOST_SHOWN])}{more}."
    remedy = "If it belongs to this run, commit it, or check it with `check --worktree`."
    return [Finding(rule="uncommitted-work", severity="note", message=message, remedy=remedy)]


def _differing(repository: Repository, top: Path, layout: Layout) -> list[str]:
    worktree, tree = Worktree(repository, top), repository.tree_of(repository.resolve("HEAD"))
    # An issue, a log or a patch often lies about. New code is of a kind that the project has.
    kinds = {PurePosixPath(path).suffix for path in repository.files(tree)} - {"", ".toml", ".json"}
    new = [
        p
        for p in worktree.untracked()
        if PurePosixPath(p).suffix in kinds and role_of(p, layout) != "docs"
    ]
    paths = sorted([*worktree.changed(tree), *new])
    return [os.fsencode(path).decode(errors="replace") for path in paths]
