"""The record that a person is asked to approve, and warnings of what they might misread in it."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta

from pydantic import JsonValue

from patchwarden.approval.contract import policy_of, subject_of
from patchwarden.config.settings import Layout
from patchwarden.errors import InvalidInput
from patchwarden.issues.hidden import flag
from patchwarden.kinds import MODEL_KINDS, require_kind
from patchwarden.languages.roles import may_hold_tests
from patchwarden.project import Project
from patchwarden.records.approval import ApprovalRequest, Budget, FixPlan, Origin
from patchwarden.records.base import Record, canonical
from patchwarden.records.diagnosis import Diagnosis
from patchwarden.records.finding import Finding
from patchwarden.records.incident import Incident
from patchwarden.runs.context import RunContext
from patchwarden.runs.store import redacted

_PATHS_BIND = (
    "A maintainer may be asked to approve your action. The work can then touch only the files in "
    "`action.paths`."
)
_NEEDS_A_TEST = "It must add a test: name that test's file too."
_NO_FAULT = (
    "The report need not show a fault. As `cause`, say how things stand today; as `locations`, "
    "give the lines to change; and choose `change-code` if it can be done."
)
_BY_KIND = {
    "feature": f"{_NEEDS_A_TEST} A feature is asked for. {_NO_FAULT}",
    "refactor": f"A refactoring is asked for, which changes no behaviour. {_NO_FAULT}",
    "docs": f"Only documents, comments and docstrings are to change. {_NO_FAULT}",
}

# A comment must hold the record whole, and beside it an account of about the same size.
_LARGEST = 28_000


_HIDDEN = Finding(
    rule="hidden-text",
    severity="warning",
    message="The record holds characters or markup that a page may not show.",
    remedy="Read the record itself, where every character is spelt out.",
)


def what_binds(kind: str) -> str:
    """Tell the diagnoser what its plan is for."""
    return f"{_PATHS_BIND} {_BY_KIND.get(kind, _NEEDS_A_TEST)}"


def make_proposal(
    run: RunContext, project: Project, incident: Incident, plan: FixPlan, origin: Origin | None
) -> ApprovalRequest:
    """Bind a plan to its incident, commit, policy and budget, until it expires."""
    settings, now = project.settings, datetime.now(UTC).replace(microsecond=0)
    draft = ApprovalRequest(
        format=1,
        run=run.log.folder.name,
        incident=subject_of(incident),
        kind=require_kind(run.options.kind, MODEL_KINDS),
        base_commit=project.base.commit,
        branch=project.base.branch,
        plan=plan,
        policy=policy_of(project.configuration),
        budget=Budget.of(settings.limits),
        expires_at=now + timedelta(hours=settings.approval.expiry_hours),
        origin=origin,
    )
    # Redacted before it is hashed, or storing it would change its digest.
    plain = redacted(draft.model_dump(mode="json"), run.scope.secrets)
    proposal = ApprovalRequest.model_validate(plain)
    if len(canonical(proposal).replace(b"<", b"\\u003c")) > _LARGEST:
        raise InvalidInput(
            "The proposal is too long for a comment to carry.",
            "Narrow the issue, or shorten the text that follows the command.",
        )
    return proposal


def untestable(diagnosis: Diagnosis, layout: Layout) -> Iterator[Finding]:
    """Spare a person the approval of paths within which nothing could be proved."""
    action = diagnosis.action
    if action.changes_files and not any(may_hold_tests(path, layout) for path in action.paths):
        yield Finding(
            rule="action-without-test",
            severity="error",
            message="The action's paths hold no test file, so no fix within them could be proved.",
            remedy="Name the file that will hold the new test.",
        )


def spoofing_warnings(record: Record, names: Iterable[str]) -> list[Finding]:
    """`names` are paths and arguments, in which one letter can stand for another."""
    flagged = (found for text in _texts(record.model_dump(mode="json")) for found in flag(text))
    # Intake's own words say that the text was removed. A record stays as it is.
    findings = [
        _HIDDEN if found.rule == _HIDDEN.rule else found
        for found in flagged
        if found.severity == "warning"
    ]
    findings += [_look_alike(name) for name in names if not name.isascii()]
    return list(dict.fromkeys(findings))


def _texts(value: JsonValue) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


def _look_alike(name: str) -> Finding:
    return Finding(
        rule="look-alike-name",
        severity="warning",
        message=f"The name {name!a} is not plain ASCII, and may only look like another.",
        remedy="Check that it is the one you take it for.",
    )
