"""What every task of one job shares: the inputs, GitHub, and the checkout."""

import os
import tempfile
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from patchwarden.action.events import Event
from patchwarden.action.inputs import Inputs
from patchwarden.action.runner import Runner
from patchwarden.errors import InvalidInput
from patchwarden.flows.session import Options
from patchwarden.host.deadline import Deadline
from patchwarden.host.github_fetch import fetch
from patchwarden.host.repository import Repository
from patchwarden.records.settings.load import load_configuration
from patchwarden.records.settings.root import Settings

if TYPE_CHECKING:
    from patchwarden.host.github_repository import GitHubRepository


@dataclass(frozen=True)
class Job:
    event: Event
    inputs: Inputs
    runner: Runner
    deadline: Deadline
    scratch: Path

    @cached_property
    def github(self) -> "GitHubRepository":
        from patchwarden.host.github_repository import connect

        return connect(self.event.repository, self.inputs.token, self.deadline)

    @cached_property
    def repository(self) -> Repository:
        """The checkout's objects, and whatever is fetched beside them."""
        workspace = self.inputs.workspace
        if not any((folder / ".git").exists() for folder in (workspace, *workspace.parents)):
            raise InvalidInput(
                "The workspace holds no checkout.", "Add `uses: actions/checkout` before this step."
            )
        return Repository(workspace, Path(tempfile.mkdtemp(dir=self.scratch)))

    @property
    def branch(self) -> str:
        return self.event.branch or self.repository.branch() or "main"

    @property
    def link(self) -> str:
        """Markdown that leads from a comment to the log and the uploaded record."""
        run = self.inputs.run_id
        return f"[The workflow run]({self.github.url}/actions/runs/{run})" if run else ""

    def at_checkout(self) -> Options:
        """Trust the commit that was checked out, as is right for an event on a branch."""
        inputs = self.inputs
        return Options(
            repo=inputs.workspace,
            commit=self.repository.resolve("HEAD"),
            branch=self.branch,
            config=inputs.config,
            probes=inputs.probes,
            runs=inputs.runs or (inputs.temp and inputs.temp / "patchwarden-runs"),
            overrides=inputs.overrides,
            report=self.runner.log,
        )

    def at(self, commit: str, branch: str) -> Options:
        """Trust another commit, and no file in the workspace, which may hold a pull request's."""
        return replace(
            self.at_checkout(),
            repo=self.repository.folder,
            commit=commit,
            branch=branch,
            config=self._as_committed(self.inputs.config, commit),
            probes=self._as_committed(self.inputs.probes, commit),
        )

    def settings(self, options: Options) -> Settings:
        tree = self.repository.tree_of(options.commit)
        return load_configuration(self.repository, tree, config=options.config).settings

    def fork_point(self, base: str, head: str, head_ref: str) -> str:
        """Return where a pull request left its base, fetching both if the checkout is shallow."""
        if (found := self.repository.merge_base(base, head)) is None:
            fetch(self.repository, self.github.url, self.inputs.token, base, head_ref)
            found = self.repository.merge_base(base, head)
        if found is None:
            raise InvalidInput(
                f"{head} was pushed over, or has no commit in common with {base}.",
                "The next push starts a new run.",
            )
        return found

    def _as_committed(self, path: Path | None, commit: str) -> Path | None:
        # By its name alone: a pull request could make any part of the path a link.
        if path is None or (inside := os.path.relpath(path, self.inputs.workspace))[:3] == "../":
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
