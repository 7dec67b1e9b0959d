"""The pull request, its commit and the comment, each a pure function of the run's report."""

import hashlib

from patchwarden.publish.markdown import fit, plain
from patchwarden.publish.pages import render
from patchwarden.publish.proposal import approval_page
from patchwarden.records.base import Record
from patchwarden.records.delivery import BRANCH_PREFIX, CommentPayload, PullRequest
from patchwarden.records.incident import Incident
from patchwarden.records.patch import VerifiedPatch
from patchwarden.records.result import RunReport

_TITLE_LENGTH = 120
_SUBJECT_LENGTH = 72
_TESTS_IN_COMMIT = 10


def branch_name(incident: Incident | None, tree: str) -> str:
    """Name the branch, so that the same issue or the same failing tests never get a second one."""
    if incident and (ids := sorted(incident.failing)):
        digest = hashlib.sha256("\0".join(ids).encode(errors="replace")).hexdigest()
        return f"{BRANCH_PREFIX}ci-{digest[:12]}"
    if number := _issue_number(incident):
        return f"{BRANCH_PREFIX}issue-{number}"
    return f"{BRANCH_PREFIX}patch-{tree[:12]}"


def pull_request(report: RunReport) -> PullRequest:
    verified = _verified(report)
    candidate = verified.allowed.candidate
    return PullRequest(
        title=fit(_title(report), _TITLE_LENGTH),
        body=render("pull-request.md.j2", report, issue=_issue_number(report.incident)),
        head=branch_name(report.incident, candidate.tree),
        base=candidate.base.branch,
        draft=True,
    )


def commit_message(report: RunReport) -> str:
    """Return only what was proved: the model's words stay out of the repository's history."""
    verified = _verified(report)
    red = verified.proof.red
    lines = [fit(_title(report), _SUBJECT_LENGTH), "", "These tests failed before, and now pass:"]
    lines += [f"- {fit(plain(test.id), 200)}" for test in red[:_TESTS_IN_COMMIT]]
    if len(red) > _TESTS_IN_COMMIT:
        lines.append(f"- and {len(red) - _TESTS_IN_COMMIT} more")
    if number := _issue_number(report.incident):
        lines += ["", f"Fixes #{number}"]
    candidate = verified.allowed.candidate
    lines += [
        "",
        f"Patchwarden-Grade: {verified.grade}",
        f"Patchwarden-Base: {candidate.base.commit}",
        f"Patchwarden-Tree: {candidate.tree}",
    ]
    return "\n".join(lines) + "\n"


def comment(report: RunReport, pull_request_url: str | None = None) -> CommentPayload:
    """Say how a run ended: what was tried, why it stopped, and what would help."""
    if report.diagnosis or any(finding.rule == "no-diagnosis" for finding in report.findings):
        return CommentPayload(body=render("diagnosis.md.j2", report, diagnosis=report.diagnosis))
    if page := approval_page(report):
        return CommentPayload(body=page)
    is_verified = report.verified and report.outcome == "verified"
    template = "verified.md.j2" if is_verified else "stopped.md.j2"
    return CommentPayload(body=render(template, report, pull_request_url=pull_request_url))


def _verified(report: RunReport) -> VerifiedPatch:
    if report.verified is None:
        raise ValueError("only a verified patch can become a commit or a pull request")
    return report.verified


def _issue_number(incident: Incident | None) -> int | None:
    return incident.number if incident and incident.kind == "issue" else None


def _title(report: RunReport) -> str:
    if report.incident is None:
        return plain(f"Make {_verified(report).proof.red[0].id} pass")
    title = fit(report.incident.title, 4 * _TITLE_LENGTH)
    says_fix = title.lower().startswith(("fix ", "fix:", "fix("))
    return plain(title if says_fix else f"Fix: {title}")


PULL_REQUEST = "outbox/pull-request.json"
COMMENT = "outbox/comment.json"


def outbox(report: RunReport) -> dict[str, bytes]:
    files = {COMMENT: _encoded(comment(report))}
    if report.verified:
        files[PULL_REQUEST] = _encoded(pull_request(report))
    return files


def _encoded(payload: Record) -> bytes:
    return payload.model_dump_json(indent=2).encode() + b"\n"
