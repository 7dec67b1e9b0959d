"""Fix an issue: asked by the label, by `/patchwarden fix`, or by a dispatch."""

from patchwarden.action.snapshot import as_comment, as_of, pin_issue, pinned_issue
from patchwarden.action.tasks.task import AlreadyAnswered, Task
from patchwarden.action.ticket import Ticket
from patchwarden.action.triggers import Fix
from patchwarden.delivery.payloads import branch_name
from patchwarden.flows.project import Project
from patchwarden.flows.session import Options
from patchwarden.host.secrets import Secrets
from patchwarden.records.delivery import Target
from patchwarden.records.incident import Comment, Incident
from patchwarden.records.result import Result


class FixTask(Task[Fix]):
    doing = "working on a fix"

    def admit(self) -> None:
        if not self.may_write:
            return
        branch = branch_name(Incident(title="", number=self.trigger.number), tree="")
        if pull := self.job.github.pull_from(branch):
            raise AlreadyAnswered(
                "This issue has an open pull request from Patchwarden.",
                "Comment `/patchwarden revise TEXT` there, or close it and ask again.",
                self.job.github.pull_url(pull),
            )

    def ticket(self) -> Ticket:
        ticket = super().ticket()
        if self.trigger.text:
            return ticket
        digest = pin_issue(self.job, self.trigger.number, ticket.acted_at)
        return ticket.model_copy(update={"text_digest": digest})

    def target(self) -> Target:
        number = self.trigger.number
        return Target(purpose="fix", base_branch=self.job.branch, thread=number, issue=number)

    def work(self, options: Options, ticket: Ticket) -> Result:
        from patchwarden.flows.fix import fix

        return fix(options, self.for_model(lambda *context: self._incident(ticket, *context)))

    def _incident(self, ticket: Ticket, project: Project, secrets: Secrets) -> Incident:
        from patchwarden.intake.issue import make_incident

        job, trigger = self.job, self.trigger
        text = trigger.text or pinned_issue(job, trigger.number, ticket)
        remarks = job.github.comments(trigger.number) if job.inputs.token else ()
        comments = [as_comment(remark) for remark in as_of(remarks, ticket.acted_at)]
        if trigger.hint:
            comments.append(Comment(author=trigger.request.sender, body=trigger.hint))
        return make_incident(
            title=text.title,
            body=text.body,
            number=trigger.number,
            url=text.url,
            comments=comments,
            settings=project.settings,
            secrets=secrets,
        )
