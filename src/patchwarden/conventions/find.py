"""Gathering a project's conventions, for a run and again for its delivery."""

from collections.abc import Iterator
from contextlib import suppress

from patchwarden.conventions.files import Files
from patchwarden.conventions.history import DEPTH, learn, local_history
from patchwarden.conventions.template import find_template
from patchwarden.errors import GitHubError, InvalidInput
from patchwarden.host.git import GitFailed
from patchwarden.project import Project
from patchwarden.records.conventions import Conventions, TitleStyle
from patchwarden.records.finding import Finding
from patchwarden.runs.context import RunContext


def files_of(project: Project) -> Files:
    """Return the base's files."""
    return Files(project.repository, project.base.tree, project.base.hidden)


def conventions_of(project: Project, kind: str, style: TitleStyle) -> Conventions:
    """Join a style of title to what the base's files and settings say."""
    chosen = project.settings.pull_request.model_dump(exclude={"base", "changelog"})
    return Conventions(style=style, template=find_template(files_of(project), kind), **chosen)


def record_conventions(run: RunContext, project: Project, kind: str) -> None:
    """Put on the record all that the pull request will be written from."""
    style = learn(_history(run, project), files_of(project))
    run.log.append("conventions", conventions_of(project, kind, style))
    run.note(_off_base(run, project))


def _history(run: RunContext, project: Project) -> list[tuple[str, str]]:
    """A title is not worth failing for, so whatever can be read will do."""
    repository, commit, history = project.repository, project.base.commit, []
    with suppress(GitFailed):
        history = local_history(repository, commit)
    if len(history) < DEPTH and repository.is_shallow and (ask := run.options.history):
        with suppress(GitHubError):
            history = ask(commit, DEPTH)
    return history


def _off_base(run: RunContext, project: Project) -> Iterator[Finding]:
    """On the command line, the work starts from the checkout whatever `pull_request.base` is."""
    repository, base = project.repository, project.base
    if run.options.branch or base.branch != project.settings.pull_request.base:
        return
    tips = []
    for name in (f"refs/heads/{base.branch}", f"refs/remotes/origin/{base.branch}"):
        with suppress(InvalidInput):
            tips.append(repository.resolve(name))
    if tips and all(repository.merge_base(base.commit, tip) != base.commit for tip in tips):
        yield Finding(
            rule="off-base",
            severity="warning",
            message=f"The work starts from {base.commit[:12]}, which is not on {base.branch}, "
            "the branch that pull_request.base names. It cannot be delivered there.",
            remedy=f"Check out {base.branch}, and run it again.",
        )
