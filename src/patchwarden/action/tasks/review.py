"""Review a pull request, whoever wrote it. The configuration comes from its base."""

from functools import cached_property
from pathlib import Path

from patchwarden.action.tasks.task import Task
from patchwarden.action.ticket import Ticket
from patchwarden.action.triggers import Commits, ReviewPull
from patchwarden.errors import Skipped
from patchwarden.host.github_replies import Pull
from patchwarden.records.delivery import Delivery, Target
from patchwarden.records.result import Result
from patchwarden.review.deliver import ReviewSender, deliver_review
from patchwarden.runs.context import Options


class ReviewPullTask(Task[ReviewPull]):
    """Has a model review a pull request. None of its code runs."""

    @property
    def subject(self) -> str:
        return f"review-{self.trigger.number}"

    def authorise(self) -> None:
        if self.trigger.from_fork or self.trigger.request.sender == "dependabot[bot]":
            raise Skipped(
                "The event of a fork, or of Dependabot, has no key and no token that can write.",
                "A maintainer can comment `/patchwarden review` on the pull request.",
            )
        super().authorise()

    def admit(self) -> None:
        if not self.trigger.commits and self._pull.state != "open":
            raise Skipped("The pull request is closed.")

    def options(self) -> Options:
        base, branch, head = self._commits
        self.job.fork_point(base, head, f"refs/pull/{self.trigger.number}/head")
        return self.job.at(base, branch)

    def target(self) -> Target:
        return Target(
            purpose="review", base_branch=self._commits.base_branch, thread=self.trigger.number
        )

    def work(self, options: Options, ticket: Ticket) -> Result:
        from patchwarden.review.flow import review

        done = ReviewSender(self.job.github, self.target()).delivered() if self.may_write else ()
        return review(options, self._commits.head, delivered=done, notes=self.ready_model())

    def deliver(self, run: Path, digest: str) -> Delivery:
        return deliver_review(run, digest, self.target(), self.job.github)

    @cached_property
    def _pull(self) -> Pull:
        return self.job.github.pull(self.trigger.number)

    @property
    def _commits(self) -> Commits:
        if self.trigger.commits:
            return self.trigger.commits
        return Commits(self._pull.base.sha, self._pull.base.ref, self._pull.head.sha)
