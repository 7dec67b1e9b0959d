"""Diagnose an issue: asked by its label, or by `/patchwarden diagnose`."""

from functools import partial

from patchwarden.action.tasks.issue import issue_incident
from patchwarden.action.tasks.task import Task
from patchwarden.action.ticket import Ticket
from patchwarden.action.triggers import Diagnose
from patchwarden.records.delivery import Target
from patchwarden.records.result import Result
from patchwarden.runs.context import Options


class DiagnoseTask(Task[Diagnose]):
    doing = "looking for the cause"
    command = "diagnose"

    @property
    def subject(self) -> str:
        # A queue of its own, so that it never displaces a fix that is waiting.
        return f"diagnose-{self.trigger.number}"

    def target(self) -> Target:
        return Target(purpose="diagnose", base_branch=self.job.branch, thread=self.trigger.number)

    def work(self, options: Options, ticket: Ticket) -> Result:
        from patchwarden.fixing.diagnose import diagnose

        read = partial(issue_incident, self.job, self.trigger, ticket)
        return diagnose(options, self.for_model(read))
