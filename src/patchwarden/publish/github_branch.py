"""Putting a verified tree on one of our branches. A branch only ever moves forward."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from patchwarden.errors import GitHubError
from patchwarden.host.github import Refused
from patchwarden.host.github_replies import Commit
from patchwarden.host.github_repository import GitHubRepository
from patchwarden.host.repository import Repository
from patchwarden.publish.commit import ACTIONS_SIGNER, signed
from patchwarden.records.patch import Candidate

REQUEST_TRAILER = "Patchwarden-Request"
_LONGEST_BRANCH = 50


@dataclass(frozen=True)
class Push:
    """One candidate on its way to one branch, through GitHub's Git database."""

    github: GitHubRepository
    repository: Repository
    candidate: Candidate
    branch: str
    message: str
    sign_off: bool | str = False

    def start(self) -> None:
        """Make the branch, or take over one that an earlier run left and nobody has added to."""
        base = self.candidate.base.commit
        tip = self.github.tip(self.branch)
        if tip is None:
            self._create(self._commit([base]))
            return
        last = self.github.commit(tip)
        if last.tree.sha == self.candidate.tree:
            return
        old_base = _base_if_replaceable(self.github, self.branch, last, base)
        parents = [tip] if old_base == base else [tip, base]
        self.github.fast_forward(self.branch, self._commit(parents))

    def extend(self, start_tree: str) -> None:
        """Add a commit, if the branch still holds the tree from which the work began."""
        tip = self.github.tip(self.branch)
        tree = tip and self.github.commit(tip).tree.sha
        if tree == self.candidate.tree:
            return
        if not tip or tree != start_tree:
            raise GitHubError(
                f"The branch {self.branch} changed during the run, so nothing was pushed.",
                "Ask for the revision again.",
            )
        self.github.fast_forward(self.branch, self._commit([tip]))

    def _commit(self, parents: Sequence[str]) -> str:
        changes, tree = self.candidate.changes, self.candidate.tree
        for blob in dict.fromkeys(change.new.blob for change in changes if change.new):
            self.github.store_blob(self.repository.blob(blob))
        edits = {change.path: change.new.entry if change.new else None for change in changes}
        if (made := self.github.store_tree(self.candidate.base.tree, edits)) != tree:
            raise GitHubError(
                f"GitHub made the tree {made}, but {tree} was verified, so nothing was pushed.",
                "Apply the run's patch.diff yourself, and please report this.",
            )
        signer = ACTIONS_SIGNER
        if self.sign_off is True:
            # A sign-off must name the author, and only a commit tells whom a token stands for.
            trial = self.github.store_commit(self.message, tree, parents)
            if (author := self.github.commit(trial).author).email:
                signer = f"{author.name} <{author.email}>"
        return self.github.store_commit(signed(self.message, self.sign_off, signer), tree, parents)

    def _create(self, commit: str) -> None:
        try:
            self.github.persist(lambda: self.github.create_branch(self.branch, commit))
        except Refused as error:
            if error.status != 422:
                raise
            # An earlier try, whose reply was lost, or a twin of this job may have made it.
            tip = self.github.tip(self.branch)
            if tip is None:
                _require_free_name(self.github, self.branch)
                raise
            if self.github.commit(tip).tree.sha != self.candidate.tree:
                raise _in_the_way(self.branch, "was made by someone else meanwhile") from error


def require_free(github: GitHubRepository, branch: str, base: str) -> None:
    """Raise now what would stop `Push.start`, after the model has been paid."""
    if tip := github.tip(branch):
        _base_if_replaceable(github, branch, github.commit(tip), base)
    else:
        _require_free_name(github, branch)


def require_free_prefix(github: GitHubRepository) -> None:
    """Raise if a branch is named like our prefix, which Git could then not use."""
    name = github.prefix
    while name := name.rpartition("/")[0]:
        if github.tip(name):
            raise _in_the_way(name, f"keeps Git from making any branch under {github.prefix}")


def _require_free_name(github: GitHubRepository, branch: str) -> None:
    require_free_prefix(github)
    for other in github.branches_under(branch):
        raise _in_the_way(other, f"keeps Git from making {branch}")


def _base_if_replaceable(github: GitHubRepository, branch: str, last: Commit, base: str) -> str:
    """Return the base of the earlier run that left a branch."""
    old_base = trailer(last, "Patchwarden-Base")
    if not _is_untouched(github, last) or not github.precedes(old_base, base):
        raise _in_the_way(branch, "holds commits that this run must not replace")
    return old_base


def _is_untouched(github: GitHubRepository, commit: Commit) -> bool:
    """Say whether every commit down to the base is ours, as we wrote it."""
    for _ in range(_LONGEST_BRANCH):
        if trailer(commit, "Patchwarden-Tree") != commit.tree.sha or not commit.parents:
            return False
        if commit.parents[0].sha == trailer(commit, "Patchwarden-Base"):
            return True
        commit = github.commit(commit.parents[0].sha)
    return False


def _in_the_way(branch: str, why: str) -> GitHubError:
    return GitHubError(
        f"The branch `{branch}` {why}, so nothing was pushed.",
        "Rename or delete that branch, and ask again.",
    )


def trailer(commit: Commit, name: str) -> str:
    """Return the last value of a trailer in a commit's message; empty if there is none."""
    values = re.findall(rf"^{name}: (\w+)$", commit.message, re.MULTILINE)
    return values[-1] if values else ""
