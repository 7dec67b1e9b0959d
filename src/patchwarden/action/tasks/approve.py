"""Decide on a proposal: asked by `/patchwarden approve DIGEST` or `/patchwarden reject DIGEST`.

The gate uses the proposal up. Each later stage finds it in its comment, and hashes it, again.
"""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from patchwarden.action.closing import require_unproposed
from patchwarden.action.placement import configured, on_base
from patchwarden.action.snapshot import issue_incident
from patchwarden.action.tasks.fix import branch_for, require_no_pull_request
from patchwarden.action.tasks.task import NotAuthorised, Task
from patchwarden.action.ticket import Ticket
from patchwarden.action.triggers import Decide, Fix, IssueText, Request
from patchwarden.approval.contract import (
    Lapsed,
    NotApproved,
    RejectedBefore,
    cost_nothing,
    require_unexpired,
    typed_digest,
)
from patchwarden.approval.github_ledger import GitHubLedger
from patchwarden.deliver.flow import deliver, read_report
from patchwarden.errors import GitHubError, InvalidInput, PatchwardenError, Skipped
from patchwarden.host.secrets import Secrets
from patchwarden.project import Project
from patchwarden.publish.github_branch import require_free
from patchwarden.publish.github_comments import StatusComment, find_proposal, post_refusal
from patchwarden.records.approval import ApprovalRequest, Decision
from patchwarden.records.delivery import Delivery, Target
from patchwarden.records.incident import Incident
from patchwarden.records.result import Result, RunReport
from patchwarden.runs.context import Options


class ApproveTask(Task[Decide]):
    """Records a decision at the gate, and carries out the fix if it was approved."""

    @property
    def command(self) -> str:
        with suppress(NotApproved, GitHubError):
            return self._proposal.kind
        return "fix"

    @property
    def exam_issue(self) -> int:
        return self.trigger.number

    def authorise(self) -> None:
        if self.trigger.request.by_bot:
            raise NotAuthorised("A bot cannot decide on a proposal.", "A person must.")
        if not self.may_write:
            raise Skipped("A decision is recorded on GitHub.", "Set `delivery: github`.")
        super().authorise()

    @cached_property
    def _prefix(self) -> str:
        return configured(on_base(self.job)).branch_prefix

    def admit(self) -> None:
        asked = self.trigger
        if asked.decision != "approve":
            return
        require_no_pull_request(self.job, branch_for(asked.number, self._prefix))
        # Past the gate the approval is used up. An older pull request was overruled by the fix.
        with suppress(NotApproved):  # `ticket` answers that.
            if not (asked.anyway or self.job.inputs.ticket) and (origin := self._proposal.origin):
                require_unproposed(self.job, asked.number, f"approve {asked.digest}", origin.as_of)

    def foresee(self) -> None:
        with suppress(NotApproved):  # `ticket` answers that.
            if self.trigger.decision == "approve":
                branch = branch_for(self.trigger.number, self._prefix)
                github = self.job.github.under(self._prefix)
                require_free(github, branch, self._proposal.base_commit)

    def ticket(self) -> Ticket:
        ticket, trigger = super().ticket(), self.trigger
        try:
            decision = Decision(
                format=1,
                digest=typed_digest(trigger.digest),
                verdict=trigger.decision,
                by=trigger.request.sender,
                via="comment",
                at=ticket.acted_at,
            )
            if decision.verdict == "approve":
                require_unexpired(self._proposal)
            GitHubLedger(self.job.github).use(self._proposal, decision)
        except (InvalidInput, NotApproved, RejectedBefore) as refusal:
            post_refusal(self.job.github, trigger.number, trigger.request.comment, refusal)
            raise
        # The proposal is used up now, so a status that cannot be written must not stop the work.
        with suppress(GitHubError):
            status = StatusComment(self.job.github, self.target())
            status.write(f"**Patchwarden is acting on a decision.** {self.job.link}")
        attempt = self.job.inputs.run_attempt
        return ticket.model_copy(update={"decision": decision, "run_attempt": attempt})

    def target(self) -> Target:
        number = self.trigger.number
        return Target(
            purpose="fix",
            base_branch=self.job.branch,
            thread=number,
            issue=number,
            approval=self.trigger.digest,
        )

    def work(self, options: Options, ticket: Ticket) -> Result:
        from patchwarden.fixing.approve import carry_out, record_refusal, record_rejection

        decision = ticket.decision
        if decision is None or (decision.digest, decision.verdict) != self._command:
            raise InvalidInput("The ticket is not for this decision.", "Pass the gate's own.")
        try:
            proposal = self._proposal
            if decision.verdict == "reject":
                return record_rejection(options, proposal, decision)
            # GitHub hands a job that is run again the ticket of the gate's first run.
            if ticket.run_attempt != self.job.inputs.run_attempt:
                raise Lapsed("an approval is used once, and this job was run again")
            tip = self.job.at(self._tip(), proposal.branch)
            present = replace(tip, event=options.event, kept_exam=options.kept_exam)
        except NotApproved as refusal:
            return record_refusal(options, decision, refusal)
        intake = self.for_model(partial(self._incident, ticket))
        return carry_out(present, intake, proposal, decision)

    def deliver(self, run: Path, digest: str) -> Delivery:
        def approved_commit() -> Options:
            self._tip()
            return self.job.at(self._proposal.base_commit, self._proposal.branch)

        target = self.target()
        with suppress(NotApproved):  # The run then has only its refusal to tell.
            target = target.model_copy(update={"base_branch": self._proposal.branch})
        job, again = self.job, self.again
        with suppress(PatchwardenError):  # Delivery tells of a broken record.
            if self._give_back(read_report(run, digest)[1]):
                again = (
                    "No model answered, so the approval is not used up. Put the cause right, and "
                    f"comment `/patchwarden approve {self.trigger.digest}` again."
                )
        return deliver(run, digest, target, job.github, approved_commit, job.link, again)

    def _give_back(self, report: RunReport) -> bool:
        """The record is not trusted, but all it can gain is that a person may decide again."""
        request = self.trigger.request
        unused = cost_nothing(report.outcome, report.usage) and self.trigger.decision == "approve"
        ledger = GitHubLedger(self.job.github)
        return unused and ledger.give_back(self._proposal, request.sender, request.at)

    @property
    def _command(self) -> tuple[str, str]:
        return self.trigger.digest, self.trigger.decision

    @cached_property
    def _proposal(self) -> ApprovalRequest:
        github, number = self.job.github, self.trigger.number
        proposal = find_proposal(github, number, self.trigger.digest)
        if proposal is None:
            raise NotApproved(
                "No proposal of Patchwarden's on this issue has that digest.",
                "Check the digest. If the proposal was edited, ask for the fix again.",
            )
        home = proposal.origin.repository.lower() if proposal.origin else None
        if (home, proposal.incident.number) != (github.name.lower(), number):
            raise NotApproved(
                "The proposal was not made for this issue by this repository's workflow.",
                "Decide on it where it was made.",
            )
        return proposal

    def _tip(self) -> str:
        """Return the branch's commit as of now, not of the event, and fetch what leads to it."""
        base, branch = self._proposal.base_commit, self._proposal.branch
        tip = self.job.github.tip(branch)
        if tip is None or not self.job.github.precedes(base, tip):
            raise Lapsed(f"its commit, {base[:12]}, is no longer in the history of {branch}")
        self.job.fork_point(base, tip, tip)
        return tip

    def _incident(self, ticket: Ticket, project: Project, secrets: Secrets) -> Incident:
        """Read the issue as it is now, with the comments that the proposal's run had."""
        origin = self._proposal.origin
        assert origin
        issue, hint = self.job.github.issue(self.trigger.number), origin.hint
        asked = Fix(
            Request("comment", hint.author if hint else "", by_bot=False),
            self.trigger.number,
            IssueText(issue.title, issue.body, issue.html_url, issue.user.login),
            hint.body if hint else "",
        )
        then = ticket.model_copy(update={"acted_at": origin.as_of})
        return issue_incident(self.job, asked, then, project, secrets)
