"""Work on, diagnose or reproduce an issue: asked by a label, a command or, for work, a dispatch."""

from dataclasses import replace
from functools import cached_property, partial

from patchwarden.action.closing import require_unproposed
from patchwarden.action.job import ActionJob
from patchwarden.action.placement import configured, on_base, trusted_start
from patchwarden.action.snapshot import issue_incident, pin_issue
from patchwarden.action.tasks.task import AlreadyAnswered, Task
from patchwarden.action.ticket import Ticket
from patchwarden.action.triggers import Diagnose, Fix, Reproduce
from patchwarden.approval.github_ledger import GitHubLedger
from patchwarden.approval.ledger import Rehearsal
from patchwarden.publish.github_branch import require_free
from patchwarden.publish.payloads import branch_name
from patchwarden.records.approval import Origin
from patchwarden.records.delivery import Target
from patchwarden.records.incident import Comment, Incident
from patchwarden.records.result import Result
from patchwarden.runs.context import Options


class FixTask(Task[Fix]):
    """Ends in a draft pull request or, where approval is required, in a proposal."""

    @property
    def doing(self) -> str:
        kind = self.trigger.kind
        return "working on the docs" if kind == "docs" else f"working on a {kind}"

    @property
    def command(self) -> str:
        return self.trigger.kind

    @property
    def exam_issue(self) -> int:
        return self.trigger.number

    @cached_property
    def _start(self) -> ActionJob:
        return on_base(self.job)

    @cached_property
    def _prefix(self) -> str:
        return configured(self._start).branch_prefix

    def options(self) -> Options:
        return trusted_start(self._start)

    def admit(self) -> None:
        if self.may_write:
            require_no_pull_request(self.job, branch_for(self.trigger.number, self._prefix))
        if not self.trigger.anyway:
            require_unproposed(self.job, self.trigger.number, self.command)

    def foresee(self) -> None:
        job, prefix = self._start, self._prefix
        if job.has_checkout:
            job.require_on_branch()
        if job.start:
            trusted_start(job)
        if base := job.commit if job.has_checkout else job.github.tip(job.branch):
            require_free(job.github.under(prefix), branch_for(self.trigger.number, prefix), base)

    def ticket(self) -> Ticket:
        ticket = self.pinned(super().ticket(), self._start)
        if self.trigger.text:
            return ticket
        digest = pin_issue(self.job, self.trigger.number, ticket.acted_at)
        return ticket.model_copy(update={"text_digest": digest})

    def target(self) -> Target:
        number = self.trigger.number
        return Target(purpose="fix", base_branch=self._start.branch, thread=number, issue=number)

    def work(self, options: Options, ticket: Ticket) -> Result:
        from patchwarden.fixing.flow import fix

        job, trigger = self.job, self.trigger
        hint = Comment(author=trigger.request.sender, body=trigger.hint) if trigger.hint else None
        origin = Origin(repository=job.event.repository, as_of=ticket.acted_at, hint=hint)
        ledger = GitHubLedger(job.github, origin) if self.may_write else Rehearsal(origin)
        intake = self.for_model(partial(issue_incident, job, trigger, ticket))
        return fix(replace(options, kind=trigger.kind), intake, ledger=ledger)


def branch_for(issue: int, prefix: str) -> str:
    """Name the branch that holds an issue's fix."""
    return branch_name(Incident(title="", number=issue), "", prefix)


def require_no_pull_request(job: ActionJob, branch: str) -> None:
    """Raise `AlreadyAnswered` while a fix from this branch is open."""
    if pull := job.github.pull_from(branch):
        raise AlreadyAnswered(
            "This issue has an open pull request from Patchwarden.",
            "Comment `/patchwarden revise TEXT` there, or close it and ask again.",
            job.github.pull_url(pull),
        )


class DiagnoseTask(Task[Diagnose]):
    """Ends in a comment on the cause, and changes nothing."""

    @property
    def doing(self) -> str:
        return "looking for the cause"

    @property
    def command(self) -> str:
        return "diagnose"

    @property
    def subject(self) -> str:
        # A queue of its own, so that it never displaces a fix that is waiting.
        return f"diagnose-{self.trigger.number}"

    def target(self) -> Target:
        return Target(purpose="diagnose", base_branch=self.job.branch, thread=self.trigger.number)

    def work(self, options: Options, ticket: Ticket) -> Result:
        from patchwarden.fixing.planning import diagnose

        read = partial(issue_incident, self.job, self.trigger, ticket)
        return diagnose(options, self.for_model(read))


class ReproduceTask(Task[Reproduce]):
    """Ends in a comment with a test that shows the issue, or with why there is none."""

    @property
    def doing(self) -> str:
        return "trying to reproduce this"

    @property
    def command(self) -> str:
        return "reproduce"

    @property
    def subject(self) -> str:
        return f"reproduce-{self.trigger.number}"

    @property
    def exam_issue(self) -> int:
        return self.trigger.number

    def options(self) -> Options:
        return trusted_start(on_base(self.job))

    def target(self) -> Target:
        return Target(purpose="reproduce", base_branch=self.job.branch, thread=self.trigger.number)

    def work(self, options: Options, ticket: Ticket) -> Result:
        from patchwarden.fixing.reproduce import reproduce

        read = partial(issue_incident, self.job, self.trigger, ticket)
        return reproduce(options, self.for_model(read))
