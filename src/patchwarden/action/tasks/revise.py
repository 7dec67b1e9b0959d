"""Add a commit to one of our pull requests, and prove the whole patch on its original base."""

from dataclasses import replace
from functools import cache, cached_property, partial

from patchwarden.action.exams import kept_for
from patchwarden.action.placement import configured
from patchwarden.action.snapshot import as_comment, as_of, changed_since
from patchwarden.action.tasks.task import AlreadyAnswered, Task
from patchwarden.action.ticket import Ticket
from patchwarden.action.triggers import IssueText, Revise
from patchwarden.errors import Skipped
from patchwarden.host.github_replies import Pull
from patchwarden.host.secrets import Secrets
from patchwarden.kinds import MODEL_KINDS, require_kind
from patchwarden.project import Project
from patchwarden.publish.commit import KIND_TRAILER
from patchwarden.publish.github_branch import REQUEST_TRAILER, trailer
from patchwarden.records.delivery import BRANCH_PREFIX, Target, draft_branch
from patchwarden.records.incident import Comment, Incident, Revision
from patchwarden.records.result import Result
from patchwarden.runs.context import Options


class ReviseTask(Task[Revise]):
    """Answers `/patchwarden revise`. It reads only the maintainers' comments."""

    @property
    def doing(self) -> str:
        return "working on a revision"

    @cached_property
    def _pull(self) -> Pull:
        pull = self.job.github.pull(self.trigger.number)
        # A fork's branch can bear the name of one of ours.
        at_home = pull.head.repo.full_name.lower() == self.job.github.name.lower()
        if pull.state != "open" or not at_home or not self._is_ours(pull):
            raise Skipped("Patchwarden revises only its own open pull requests.")
        return pull

    def _is_ours(self, pull: Pull) -> bool:
        if draft_branch(pull.head.ref, BRANCH_PREFIX):
            return True
        if not draft_branch(pull.head.ref):
            return False
        options = self._at_fork(pull)
        named = draft_branch(pull.head.ref, configured(self.job, options).branch_prefix)
        # People may use a configured prefix too.
        return bool(named and self._kinds(options.commit, pull))

    def admit(self) -> None:
        github = self.job.github
        answered = trailer(github.commit(self._pull.head.sha), REQUEST_TRAILER)
        if answered == str(self.trigger.request.comment):
            message = "The pull request's last commit answers this request."
            raise AlreadyAnswered(message, "", github.pull_url(self._pull))

    def options(self) -> Options:
        return self._at_fork(self._pull)

    def _at_fork(self, pull: Pull) -> Options:
        base, head = pull.base, pull.head
        return self.job.at(self.job.fork_point(base.sha, head.sha, head.sha), base.ref)

    @property
    def again(self) -> str:
        return (
            "Comment `/patchwarden revise TEXT` to ask again. A repair on the base counts once "
            "this branch has been updated with it."
        )

    def target(self) -> Target:
        return Target(
            purpose="revise",
            base_branch=self._pull.base.ref,
            thread=self.trigger.number,
            issue=self._issue,
            request=self.trigger.request.comment,
        )

    def work(self, options: Options, ticket: Ticket) -> Result:
        from patchwarden.fixing.flow import fix

        intake = self.for_model(lambda *context: self._incident(ticket, *context))
        # It keeps no tests of its own, since it may know no more of the issue than a title.
        kept = partial(kept_for, self.job, self._issue)
        return fix(replace(options, kind=self._kind(options.commit), kept_exam=kept), intake)

    def _kind(self, base: str) -> str:
        """Return the kind that our newest commit names. People's commits may lie on top of it."""
        named = self._kinds(base, self._pull)
        return require_kind(named[0].decode(errors="replace"), MODEL_KINDS) if named else "fix"

    def _kinds(self, base: str, pull: Pull) -> list[bytes]:
        trailers = f"--format=%(trailers:key={KIND_TRAILER},valueonly)"
        return self.job.repository.git("log", trailers, f"{base}..{pull.head.sha}").split()

    @property
    def _issue(self) -> int | None:
        named = draft_branch(self._pull.head.ref)
        return int(named["issue"]) if named and named["issue"] else None

    def _incident(self, ticket: Ticket, project: Project, secrets: Secrets) -> Incident:
        from patchwarden.action.attachments import is_attachment, with_attachments
        from patchwarden.issues.issue import make_incident

        text, named = self._issue_text(ticket), draft_branch(self._pull.head.ref)
        incident = make_incident(
            kind="ci" if named and named["ci"] else "issue",
            title=text.title,
            body=text.body,
            number=self._issue,
            url=text.url,
            revision=Revision(
                tree=project.repository.tree_of(self._pull.head.sha),
                request=self.trigger.instruction or "Do what the review comments ask.",
                comments=self._review(ticket),
            ),
            is_fetched=partial(is_attachment, self.job),
            settings=project.settings,
            secrets=secrets,
        )
        threads = [number for number in (self._issue, self.trigger.number) if number]
        return with_attachments(self.job, incident, threads, project.settings, secrets)

    def _issue_text(self, ticket: Ticket) -> IssueText:
        """Return the issue, or just the pull request's title if it may have been edited since."""
        issue = self.job.github.issue(self._issue) if self._issue else None
        if issue is None or changed_since(issue, ticket.acted_at):
            return IssueText(self.trigger.text.title, "", None)
        return IssueText(issue.title, issue.body, issue.html_url)

    def _review(self, ticket: Ticket) -> tuple[Comment, ...]:
        github, number = self.job.github, self.trigger.number
        posts = as_of([*github.comments(number), *github.review_remarks(number)], ticket.acted_at)
        is_maintainer = cache(self.job.can_write)
        return tuple(as_comment(r) for r in posts if r.body and is_maintainer(r.user))
