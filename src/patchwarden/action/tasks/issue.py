"""Reading an issue as it was when a maintainer asked for work on it."""

from patchwarden.action.job import Job
from patchwarden.action.snapshot import as_comment, as_of, pinned_issue
from patchwarden.action.ticket import Ticket
from patchwarden.action.triggers import Diagnose, Fix
from patchwarden.host.secrets import Secrets
from patchwarden.project import Project
from patchwarden.records.incident import Comment, Incident


def issue_incident(
    job: Job, trigger: Fix | Diagnose, ticket: Ticket, project: Project, secrets: Secrets
) -> Incident:
    from patchwarden.action.comments import choose_comments
    from patchwarden.issues.issue import MOST_COMMENTS, make_incident

    text = trigger.text or pinned_issue(job, trigger.number, ticket)
    remarks = job.github.comments(trigger.number) if job.inputs.token else ()
    room = MOST_COMMENTS - bool(trigger.hint)
    chosen, left_out = choose_comments(job, as_of(remarks, ticket.acted_at), text.author, room)
    comments = [as_comment(remark) for remark in chosen]
    if trigger.hint:
        comments.append(Comment(author=trigger.request.sender, body=trigger.hint))
    incident = make_incident(
        title=text.title,
        body=text.body,
        number=trigger.number,
        url=text.url,
        comments=comments,
        settings=project.settings,
        secrets=secrets,
    )
    return incident.model_copy(update={"findings": (*incident.findings, *left_out)})
