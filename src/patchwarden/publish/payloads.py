"""The pull request, its commit and the comment, each a pure function of the run's report.

A finished page is never cut to GitHub's limit, as that could drop the evidence or leave a fence
open. It is rendered again with less room for each part, and what is left out is counted.
"""

import functools
import re
import shlex
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, get_args

from patchwarden import errors
from patchwarden.publish import markdown
from patchwarden.publish.markdown import fit, plain
from patchwarden.records.base import canonical, digest, digest_of, indented
from patchwarden.records.delivery import BODY_LIMIT, BRANCH_PREFIX, CommentPayload, PullRequest
from patchwarden.records.finding import Finding, Severity
from patchwarden.records.incident import Incident
from patchwarden.records.patch import VerifiedPatch
from patchwarden.records.result import RunReport

PULL_REQUEST = "outbox/pull-request.json"
COMMENT = "outbox/comment.json"
KIND_TRAILER = "Patchwarden-Kind"

_TITLE_LENGTH = 120
_SUBJECT_LENGTH = 72
_TESTS_IN_COMMIT = 10
_SHOWN = {
    "refactor": "The suite passes. No test shows what the change does.",
    "docs": "Only documents, comments and docstrings changed.\nNothing checked what they say.",
    "dependencies": "The suite passes with the changed dependencies installed.",
}
"""What a commit says of a kind that has no failing test."""


if TYPE_CHECKING:
    from jinja2 import Environment
    from jinja2.runtime import Context

# A sender adds its marker and a line or two. Bytes are counted, as no other measure is larger.
_PAGE_BYTES = BODY_LIMIT - 2048
_HOST_FOLDERS = re.compile(
    r"(?<![\w/.~-])/(?:home|Users|root|tmp|var|private|mnt|opt|srv|run|work|workspaces?|github|__w)"
    r"(?:/[^\s/'\"`]++)*/(?=[^\s/])"
)
_ABOUT_THE_HOST = (
    *(errors.PatchwardenError.rule, errors.InvalidInput.rule, errors.HostError.rule),
    *(errors.EngineError.rule, errors.ProviderError.rule, errors.GitHubError.rule),
    *(errors.Halted.rule, errors.UnusablePatch.rule, errors.BrokenRecord.rule),
)


def branch_name(incident: Incident | None, tree: str) -> str:
    """Name the branch, so that the same issue or the same failing tests never get a second one."""
    if incident and (ids := sorted(incident.failing)):
        key = digest_of("\0".join(ids).encode(errors="replace"))
        return f"{BRANCH_PREFIX}ci-{key[:12]}"
    if number := _issue_number(incident):
        return f"{BRANCH_PREFIX}issue-{number}"
    return f"{BRANCH_PREFIX}patch-{tree[:12]}"


def pull_request(report: RunReport) -> PullRequest:
    """Return the draft for a verified patch."""
    verified = _verified(report)
    candidate = verified.allowed.candidate
    return PullRequest(
        title=fit(_title(report), _TITLE_LENGTH),
        body=render("pull-request.md.j2", report, closes=_closes(report)),
        head=branch_name(report.incident, candidate.tree),
        base=candidate.base.branch,
        draft=True,
    )


def commit_message(report: RunReport) -> str:
    """Return only what was proved: the model's words stay out of the repository's history."""
    verified = _verified(report)
    proof = verified.proof
    lines = [fit(_title(report), _SUBJECT_LENGTH)]
    lines += _tests("The old version of these tests no longer passes:", proof.overturned)
    lines += _tests("These tests failed before, and now pass:", [test.id for test in proof.red])
    if not proof.red:
        lines += ["", _SHOWN[proof.kind]]
    if closes := _closes(report):
        lines += ["", closes]
    candidate = verified.allowed.candidate
    lines += [
        "",
        f"{KIND_TRAILER}: {proof.kind}",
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


def approval_page(report: RunReport) -> str | None:
    """Return the comment of a run that ended at its approval; None for any other run."""
    if report.proposal and report.outcome == "awaiting_approval":
        # JSON's own escape keeps a marker of ours, or the end of the fold, out of the page.
        record = canonical(report.proposal).decode().replace("<", "\\u003c")
        return render("proposal.md.j2", report, record=record, digest=digest(report.proposal))
    if report.decision and report.outcome in ("done", "rejected"):
        return render("decision.md.j2", report)
    return None


def _verified(report: RunReport) -> VerifiedPatch:
    if report.verified is None:
        raise ValueError("only a verified patch can become a commit or a pull request")
    return report.verified


def _issue_number(incident: Incident | None) -> int | None:
    return incident.number if incident and incident.kind == "issue" else None


def _closes(report: RunReport) -> str:
    verb = "Fixes" if _verified(report).proof.kind == "fix" else "Closes"
    return f"{verb} #{number}" if (number := _issue_number(report.incident)) else ""


def _tests(heading: str, ids: Sequence[str]) -> list[str]:
    lines = [f"- {fit(plain(name), 200)}" for name in ids[:_TESTS_IN_COMMIT]]
    if len(ids) > _TESTS_IN_COMMIT:
        lines.append(f"- and {len(ids) - _TESTS_IN_COMMIT} more")
    return ["", heading, *lines] if ids else []


def _title(report: RunReport) -> str:
    verified = _verified(report)
    kind = verified.proof.kind
    if report.incident:
        title = fit(report.incident.title, 4 * _TITLE_LENGTH)
    elif test := next(iter(verified.proof.red), None):
        title = f"Make {test.id} pass"
        if kind == "fix":
            return plain(title)
    else:
        paths = [change.path for change in verified.allowed.candidate.changes]
        title = f"Change {''.join(paths[:1])}" + f" and {len(paths) - 1} more" * (len(paths) > 1)
    names = "feature|feat" if kind == "feature" else kind
    says_kind = re.match(rf"(?:{names})[ :(]", title, re.I)
    return plain(title if says_kind else f"{kind.capitalize()}: {title}")


def outbox(report: RunReport) -> dict[str, bytes]:
    """Return the files that hold a run's payloads, by name."""
    files = {COMMENT: indented(comment(report))}
    if report.verified:
        files[PULL_REQUEST] = indented(pull_request(report))
    return files


class Room(NamedTuple):
    """How much of each part a page shows."""

    prose: int
    """Characters of the model's words."""
    text: int
    """Characters of a message."""
    name: int
    """Characters of a path or a test's id."""
    items: int
    """Entries in a list of tests, hunks or notes."""
    findings: int
    """Warnings or errors, beyond which they are counted by rule."""


_ROOMS = (
    Room(prose=3000, text=1500, name=300, items=10, findings=1000),
    Room(prose=1000, text=400, name=200, items=5, findings=1000),
    Room(prose=500, text=120, name=100, items=3, findings=1000),
    Room(prose=500, text=120, name=100, items=3, findings=100),
    Room(prose=200, text=80, name=60, items=1, findings=10),
)


def render(template: str, report: RunReport, package: str = __package__, **values: object) -> str:
    """A template gets `report`, `room`, `errors`, `warnings` and `notes` beside `values`.

    `package` is the package whose `templates` folder holds it.
    """
    findings = _findings(report)
    for severity in get_args(Severity):
        values[f"{severity}s"] = [found for found in findings if found.severity == severity]
    for room in _ROOMS:
        page = _templates(package).get_template(template).render(report=report, room=room, **values)
        if len(page.encode()) <= _PAGE_BYTES:
            break
    return page.strip() + "\n"


def _findings(report: RunReport) -> list[Finding]:
    """Return each finding once, from wherever the report holds it."""
    findings = [
        *report.findings,
        *(report.verified.findings if report.verified else ()),
        *(report.incident.findings if report.incident else ()),
    ]
    return list(dict.fromkeys(findings))


def _without_host_folders(context: "Context", text: str) -> str:
    """The paths in a failure that a test printed are a container's, and may be the point of it."""
    if not _HOST_FOLDERS.search(text):
        return text
    report: RunReport = context["report"]
    findings = (*_findings(report), *(f for attempt in report.attempts for f in attempt.findings))
    is_about_the_patch = any(
        found.message == text and found.severity != "note" and found.rule not in _ABOUT_THE_HOST
        for found in findings
    )
    return text if is_about_the_patch else _HOST_FOLDERS.sub("…/", text)


def _plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@functools.cache
def _templates(package: str) -> "Environment":
    import jinja2

    templates = jinja2.Environment(
        loader=jinja2.ChoiceLoader(
            [jinja2.PackageLoader(each) for each in dict.fromkeys((package, __package__))]
        ),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(
        fit=markdown.fit,
        inline=markdown.inline,
        code=markdown.code,
        block=markdown.block,
        quote=markdown.quote,
        shell=shlex.quote,
        without_host_folders=jinja2.pass_context(_without_host_folders),
        plural=_plural,
        tally=lambda names: Counter(names).items(),
    )
    return templates
