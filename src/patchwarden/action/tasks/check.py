"""Referee a pull request, whoever wrote it. Policy and environment come from its base."""

from patchwarden.action.job import Ticket
from patchwarden.action.tasks.task import Task
from patchwarden.action.triggers import Check
from patchwarden.records.delivery import Target
from patchwarden.records.result import Result
from patchwarden.runs.context import Options


class CheckTask(Task[Check]):
    @property
    def subject(self) -> str:
        return f"check-{self.trigger.number}"

    @property
    def may_write(self) -> bool:
        # The event of a fork, or of Dependabot, comes with a read-only token.
        read_only = self.trigger.from_fork or self.trigger.request.sender == "dependabot[bot]"
        return super().may_write and not read_only

    def authorise(self) -> None:
        """Let anyone be checked: no model is paid, and their code runs only in the container."""

    def options(self) -> Options:
        pull = self.trigger
        self.job.fork_point(pull.base, pull.head, f"refs/pull/{pull.number}/head")
        return self.job.at(pull.base, pull.base_branch or self.job.branch)

    def target(self) -> Target:
        pull = self.trigger
        return Target(purpose="check", base_branch=pull.base_branch, thread=pull.number)

    def work(self, options: Options, ticket: Ticket) -> Result:
        from patchwarden.fixing.check import check_head

        return check_head(options, self.trigger.head)
