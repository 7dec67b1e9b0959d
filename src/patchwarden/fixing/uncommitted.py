"""The tree that `check --worktree` checks."""

from pathlib import Path

from patchwarden.errors import InvalidInput, Skipped
from patchwarden.host.files import checkout_top
from patchwarden.host.worktree import Worktree
from patchwarden.project import Project
from patchwarden.records.finding import Finding
from patchwarden.runs.context import RunContext

_MOST_SHOWN = 5


def worktree_tree(run: RunContext, project: Project) -> str:
    """Return the tree that a commit of all the work would have, and note what it lacks."""
    options, repository = run.options, project.repository
    if (top := checkout_top(options.repo)) is None:
        raise InvalidInput(f"{options.repo} has no working tree.", "Give --patch or --head.")
    snapshot = Worktree(repository, top).snapshot(project.settings.limits.repository_mb)
    if snapshot.nested:
        message = f"Repositories of their own were left out: {_some(snapshot.nested)}."
        run.note([Finding(rule="uncommitted-work", severity="note", message=message)])
    if snapshot.filtered:
        warning = Finding(
            rule="not-tested",
            severity="warning",
            message=f"What is not staged of {_some(snapshot.filtered)} was not tested, as it "
            "needs a Git filter, and Patchwarden runs none.",
            remedy="Stage it with `git add`, and check again.",
        )
        run.note([warning])
    committed = repository.files(repository.tree_of(repository.resolve("HEAD")))
    tree = repository.edit(snapshot.tree, {p: committed.get(p) for p in _named_inputs(run, top)})
    if tree != project.base.tree:
        return tree
    # Someone who asked for proof of a fix must not take an exit code of 0 for one.
    ending = Skipped if options.kind == "auto" else InvalidInput
    raise ending(
        f"{top} has no uncommitted work to check.",
        "To check what is committed, give --base and --head.",
    )


def _named_inputs(run: RunContext, top: Path) -> list[str]:
    """The files given as --config and --probes are the caller's, and no part of the change."""
    given = (path.resolve() for path in (run.options.config, run.options.probes) if path)
    return [path.relative_to(top).as_posix() for path in given if path.is_relative_to(top)]


def _some(paths: list[str]) -> str:
    more = f" and {len(paths) - _MOST_SHOWN} more" if len(paths) > _MOST_SHOWN else ""
    return ", ".join(ascii(path)[1:-1] for path in paths[:_MOST_SHOWN]) + more
