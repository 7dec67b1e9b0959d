"""What every task of one job shares: the inputs, GitHub, and the checkout."""

import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import ValidationError

from patchwarden.action.events import WorkflowEvent
from patchwarden.action.inputs import Inputs
from patchwarden.action.runner import JobRunner
from patchwarden.action.ticket import Ticket
from patchwarden.config.load import load_configuration
from patchwarden.config.settings import Settings
from patchwarden.errors import InvalidInput
from patchwarden.host.deadline import Deadline
from patchwarden.host.files import checkout_top
from patchwarden.host.git import GitFailed, git
from patchwarden.host.github_replies import Account
from patchwarden.host.repository import Repository, fetch
from patchwarden.runs.context import Options

if TYPE_CHECKING:
    from patchwarden.host.github_repository import GitHubRepository


_DEEPEST = 6
_WRITERS = ("admin", "maintain", "write")


@dataclass(frozen=True)
class ActionJob:
    """One job of the workflow. It finds the checkout and connects to GitHub on first use."""

    event: WorkflowEvent
    inputs: Inputs
    runner: JobRunner
    deadline: Deadline
    scratch: Path
    start: str = ""
    """The branch that work starts from, if it is not the checkout's."""
    _fetched: set[tuple[tuple[str, ...], bool]] = field(default_factory=set, init=False)

    @cached_property
    def github(self) -> "GitHubRepository":
        from patchwarden.host.github_repository import connect

        return connect(self.event.repository, self.inputs.token, self.deadline)

    @cached_property
    def checkout(self) -> Path:
        return _find_checkout(self.inputs.workspace, self.event.repository)

    @property
    def has_checkout(self) -> bool:
        """A gate can do without one."""
        with suppress(InvalidInput):
            return bool(self.checkout)
        return False

    @cached_property
    def repository(self) -> Repository:
        """The checkout's objects, and whatever is fetched beside them."""
        return Repository(self.checkout, Path(tempfile.mkdtemp(dir=self.scratch)))

    @cached_property
    def branch(self) -> str:
        """The branch that was checked out, if GitHub has it; or else the event's."""
        if self.start:
            return self.start
        name = _branch_of(self.checkout) if self.has_checkout else ""
        if name and (name == self.event.branch or not self.inputs.token or self.github.tip(name)):
            return name
        return self.event.branch or self.repository.branch() or "main"

    @cached_property
    def commit(self) -> str:
        """The checkout's; or the gate's, as a `ref` that names a branch moves between jobs."""
        with suppress(ValidationError):
            gate = Ticket.model_validate_json(self.inputs.ticket)
            if gate.commit and gate.branch == self.branch:
                return gate.commit
        if not self.start:
            return self.repository.resolve("HEAD")
        if tip := self.github.tip(self.start):
            return tip
        raise InvalidInput(
            f"{self.github.name} has no branch {self.start}.", "Correct pull_request.base."
        )

    def can_write(self, account: Account) -> bool:
        return not account.is_bot and self.github.permission(account.login) in _WRITERS

    def require_on_branch(self) -> None:
        """Raise unless a pull request could start from the checkout."""
        tip = self.github.tip(self.branch)
        if tip and (inside := self.github.precedes(self.commit, tip)) is not False:
            with suppress(InvalidInput):
                if inside or self.github.commit(self.commit):
                    return
        if (origin := _origin_of(self.checkout)) not in (None, self.github.name.lower()):
            raise InvalidInput(
                f"The checkout is of {origin}, but the draft would go to {self.github.name}.",
                "Leave `repository` out of actions/checkout, or check this one out as well.",
            )
        raise InvalidInput(
            f"The checkout's commit, {self.commit[:12]}, is not on {self.branch} on GitHub, so no "
            "draft could start from it.",
            "Give actions/checkout a branch as its `ref`, and commit nothing before this step.",
        )

    @property
    def link(self) -> str:
        """Markdown that leads from a comment to the log and the uploaded record."""
        run = self.inputs.run_id
        return f"[The workflow run]({self.github.url}/actions/runs/{run})" if run else ""

    def at_checkout(self) -> Options:
        """Trust the commit that was checked out, as is right for an event on a branch."""
        if _is_partial(self.checkout) or self.commit != self.repository.resolve("HEAD"):
            self._fetch(self.commit, history=False)
            return self._options(self.repository.folder, self.commit, self.branch, self._on_disk)
        return self._options(self.checkout, self.commit, self.branch, self._on_disk)

    def at(self, commit: str, branch: str) -> Options:
        """Trust another commit, and no file in the workspace, which may hold a pull request's."""
        return self._options(self.repository.folder, commit, branch, self._as_committed)

    def settings(self, options: Options) -> Settings:
        tree = self.repository.tree_of(options.commit)
        return load_configuration(self.repository, tree, config=options.config).settings

    def fork_point(self, base: str, head: str, head_ref: str) -> str:
        """Return where a pull request left its base, fetching both if the checkout is shallow."""
        found = self.repository.merge_base(base, head)
        if found is None or _is_partial(self.checkout):
            self._fetch(base, head_ref)
            found = self.repository.merge_base(base, head)
        if found is None:
            raise InvalidInput(
                f"{head} was pushed over, or has no commit in common with {base}.",
                "The next push starts a new run.",
            )
        return found

    def _options(
        self, repo: Path, commit: str, branch: str, locate: Callable[[Path, str], Path]
    ) -> Options:
        inputs = self.inputs
        return Options(
            repo=repo,
            commit=commit,
            branch=branch,
            config=inputs.config and locate(inputs.config, commit),
            probes=inputs.probes and locate(inputs.probes, commit),
            runs=inputs.runs or (inputs.temp and inputs.temp / "patchwarden-runs"),
            overrides=inputs.overrides,
            report=self.runner.log,
            history=self._history if inputs.token else None,
        )

    def _history(self, commit: str, most: int) -> list[tuple[str, str]]:
        return self.github.history(commit, most)

    def _fetch(self, *names: str, history: bool = True) -> None:
        if (names, history) not in self._fetched:
            home, anew = self.github.url, _is_partial(self.checkout)
            fetch(self.repository, home, self.inputs.token, *names, history=history, anew=anew)
            self._fetched.add((names, history))

    def _on_disk(self, path: Path, commit: str) -> Path:
        """Also find a file that `path` has moved, or that `sparse-checkout` has left out."""
        if path.exists() or not path.is_relative_to(self.inputs.workspace):
            return path
        moved = self.checkout / path.relative_to(self.inputs.workspace)
        return moved if moved.exists() else self._as_committed(path, commit)

    def _as_committed(self, path: Path, commit: str) -> Path:
        # By its name alone: a pull request could make any part of the path a link.
        names = (os.path.relpath(path, top) for top in (self.checkout, self.inputs.workspace))
        if (inside := next((name for name in names if name[:3] != "../"), None)) is None:
            return path
        content = self.repository.read(self.repository.tree_of(commit), inside)
        if content is None:
            raise InvalidInput(
                f"The trusted commit, {commit}, has no file {inside}.",
                "Commit it to the base branch, or keep it outside the workspace.",
            )
        copy = Path(tempfile.mkdtemp(dir=self.scratch), path.name)
        copy.write_bytes(content)
        return copy


def _find_checkout(workspace: Path, repository: str) -> Path:
    """Return the folder that holds `repository`, or else the only checkout."""
    top = [workspace] if checkout_top(workspace) else []
    if top and _origin_of(workspace) in (None, repository.lower()):
        return workspace
    found = [*top, *_below(workspace)]
    ours = [folder for folder in found if _origin_of(folder) == repository.lower()]
    chosen = ours or top or found
    if not chosen:
        raise InvalidInput(
            "The workspace holds no Git checkout.",
            "Add `uses: actions/checkout` before this step. If it is there, install Git before "
            "it: without Git, it only downloads the files.",
        )
    if len(chosen) > 1:
        names = ", ".join(os.path.relpath(folder, workspace) for folder in chosen)
        raise InvalidInput(
            f"The workspace holds several checkouts: {names}.",
            f"Check out the one of {repository} that is to be worked on with no `path`.",
        )
    return chosen[0]


def _origin_of(checkout: Path) -> str | None:
    """Return the OWNER/NAME that a checkout came from, unless that is a folder on this machine."""
    url = _ask(checkout, "config", "remote.origin.url")
    named = re.search(r"([^/:]+/[^/]+?)(?:\.git)?/?$", url)
    return named[1].lower() if named and not url.startswith(("/", ".", "file:")) else None


def _branch_of(checkout: Path) -> str:
    """Return nothing for a tag or a commit."""
    return _ask(checkout, "symbolic-ref", "--quiet", "HEAD").removeprefix("refs/heads/")


def _is_partial(checkout: Path) -> bool:
    """Say whether `filter` or `sparse-checkout` may have left the content of files out."""
    return _ask(checkout, "config", "--type=bool", "remote.origin.promisor") == "true"


def _below(workspace: Path) -> Iterator[Path]:
    for name, folders, files in os.walk(workspace):
        folder = Path(name)
        depth = len(folder.relative_to(workspace).parts)
        if depth and ".git" in (*folders, *files):
            yield folder
            folders.clear()
        folders[:] = sorted(f for f in folders if f != ".git" and depth < _DEEPEST)


def _ask(checkout: Path, *arguments: str) -> str:
    with suppress(GitFailed):
        return git(checkout, *arguments).decode(errors="replace").strip()
    return ""
