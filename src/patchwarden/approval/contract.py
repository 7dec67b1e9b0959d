"""What a proposal binds, and the checks that it still holds at the moment of use."""

import json
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from patchwarden.config.load import Configuration
from patchwarden.errors import InvalidInput, Outcome, PatchwardenError
from patchwarden.host.path_rules import matches
from patchwarden.project import Project
from patchwarden.records.approval import ApprovalRequest, Budget, Decision, FixPlan, Subject
from patchwarden.records.attempt import Usage
from patchwarden.records.base import DIGEST_PATTERN, digest, digest_of
from patchwarden.records.finding import Finding
from patchwarden.records.incident import Incident
from patchwarden.records.result import RunReport

_ASK_AGAIN = "Ask for the fix again, to get a new proposal."
# Part of the stored format, so it cannot follow `role_of`: rejections are filed under a hash of
# the other paths, and any change here would lift some of them.
_NO_PART_OF_AN_ACTION = (
    *("tests/", "test/", "/testing/", "/spec/", "__tests__/", "testdata/"),
    *("__snapshots__/", "__mocks__/", "__fixtures__/", "*.snap"),
    *("test_*.py", "*_test.py", "*_tests.py", "tests.py", "/test.py", "conftest.py"),
    *("*.test.*", "*.spec.*", "/test.[jt]s", "/test.[cm]js", "*[-_]test.[jt]s", "*[-_]test.[cm]js"),
    *("*_test.go", "*_test.rb", "*_spec.rb", "*_test.sh", "test_*.sh", "*.bats"),
)


class NotApproved(PatchwardenError):
    """A decision cannot be taken, or gives no leave to go on."""

    outcome = "rejected"
    rule = "not-approved"


class Lapsed(NotApproved):
    """Something that the proposal binds has changed, or its time is up."""

    rule = "approval-lapsed"

    def __init__(self, why: str, remedy: str = _ASK_AGAIN) -> None:
        super().__init__(f"The proposal has lapsed: {why}.", remedy)


class AlreadyDecided(NotApproved):
    """The proposal has been used up."""

    rule = "approval-used"

    def __init__(self, earlier: Decision | None) -> None:
        how = f": {_told(earlier)}" if earlier else ""
        super().__init__(f"A proposal is decided once, and this one has been{how}.", _ASK_AGAIN)


class RejectedBefore(PatchwardenError):
    """A person has ruled this action out for this incident."""

    outcome = "declined"
    rule = "action-rejected"

    def __init__(self, earlier: Decision | None) -> None:
        how = f": {_told(earlier)}" if earlier else ""
        super().__init__(
            f"The same change was proposed for the same report before, and is not retried{how}.",
            "Say in the issue what should be done differently, and ask again.",
        )


def typed_digest(text: str) -> str:
    """Return a digest as a person typed or pasted it, or raise `InvalidInput`."""
    if not re.fullmatch(DIGEST_PATTERN, typed := text.strip().lower()):
        raise InvalidInput(
            f"{text[:70]!r} is not a digest.", "Copy all 64 characters from what you reviewed."
        )
    return typed


def subject_of(incident: Incident) -> Subject:
    """Bind all that a model is given of an incident, without keeping its text."""
    facts = [
        [incident.kind, incident.title, incident.body],
        [[comment.author, comment.body] for comment in incident.comments],
        [[item.category, item.digest, item.in_scope] for item in incident.evidence],
        # Hidden text is gone from the body by now, but adding some is an edit too.
        sorted(found.rule for found in incident.findings if found.severity == "warning"),
    ]
    return Subject(title=incident.title, number=incident.number, digest=_hashed(facts))


def policy_of(configuration: Configuration) -> str:
    """Return a fingerprint of the files alone: options choose only the model and the budget."""
    return _hashed([configuration.files_digest, configuration.hidden])


def action_of(proposal: ApprovalRequest) -> str:
    """Name what a rejection rules out, however it is worded, and without its usual test files."""
    calls = [digest(planned.call) for planned in proposal.plan.calls]
    paths = sorted(path for path in proposal.plan.paths if not matches(_NO_PART_OF_AN_ACTION, path))
    # Rejections of a fix were filed before there were other kinds.
    kind = [] if proposal.kind == "fix" else [proposal.kind]
    return _hashed([proposal.incident.number, proposal.incident.digest, paths, calls, *kind])


def require_match(proposal: ApprovalRequest, typed: str) -> None:
    """Raise `NotApproved` unless this is the proposal that the person read."""
    if digest(proposal) != typed:
        raise NotApproved(
            f"The proposal's digest is not {typed}.",
            "It is another proposal, or it was altered. Read it again before you approve it.",
        )


def require_unexpired(proposal: ApprovalRequest) -> None:
    """Raise `Lapsed` once the proposal's time is up."""
    if datetime.now(UTC) >= proposal.expires_at:
        raise Lapsed(f"it expired at {proposal.expires_at:%Y-%m-%d %H:%M %Z}")


def require_standing(proposal: ApprovalRequest, tip: Project, incident: Incident) -> None:
    """Raise `Lapsed` unless all that the proposal binds is as it was. `tip` may have moved on."""

    def unless_mistaken(options: str) -> str:
        remedy = f"Check that you gave the run's own {options}. If so, ask for the fix again."
        return _ASK_AGAIN if proposal.origin else remedy

    require_unexpired(proposal)
    if subject_of(incident) != proposal.incident:
        raise Lapsed(
            "the issue's text, its comments or its evidence are not what they were",
            unless_mistaken("--issue and --evidence"),
        )
    if policy_of(tip.configuration) != proposal.policy:
        raise Lapsed(
            "the configuration or the probes are not what they were",
            unless_mistaken("--repo, --config and --probes"),
        )
    if Budget.of(tip.settings.limits) != proposal.budget:
        raise Lapsed("the budget is not what it was")
    repository, base, now = tip.repository, proposal.base_commit, tip.base
    if repository.merge_base(base, now.commit) != base:
        raise Lapsed(
            f"its commit, {base[:12]}, is not in the history of {now.commit[:12]}",
            unless_mistaken("--repo, on its branch"),
        )
    for path in repository.differences(repository.tree_of(base), now.tree):
        if _bears_on(proposal.plan, path):
            raise Lapsed(f"{path!a} has changed since {base[:12]}")


def cost_nothing(outcome: Outcome, usage: Usage) -> bool:
    """Say whether approved work failed before any model answered, as it does with a wrong key."""
    return outcome in ("error", "invalid") and not usage.requests


def outside(plan: FixPlan, paths: Iterable[str], *, calls_ran: bool) -> Iterator[Finding]:
    """Refuse what was not approved. A capability's radius is no licence for the fixer."""
    for path in paths:
        if path not in plan.paths and not (calls_ran and _in_a_radius(plan, path)):
            yield Finding(
                rule="outside-approval",
                severity="error",
                message=f"{path!a} is not among the paths that were approved.",
                path=path,
                remedy=f"Change only {', '.join(plan.paths)}.",
            )


def require_covered(report: RunReport, approved: str | None, paths: Iterable[str]) -> None:
    """At delivery, which trusts no record: `approved` is the digest that the sender knows of."""
    if report.proposal is None or digest(report.proposal) != approved:
        raise NotApproved("The patch needs an approval, and the run is not of one.", _ASK_AGAIN)
    for stray in outside(report.proposal.plan, paths, calls_ran=True):
        raise NotApproved(f"The patch changes {stray.path!a}, which was not approved.", _ASK_AGAIN)


def _bears_on(plan: FixPlan, path: str) -> bool:
    named = (*plan.paths, *plan.located_in, *(planned.call.target for planned in plan.calls))
    folders = tuple(f"{name.rstrip('/')}/" for name in named)
    return f"{path}/".startswith(folders) or _in_a_radius(plan, path)


def _in_a_radius(plan: FixPlan, path: str) -> bool:
    return any(matches(planned.radius.paths, path) for planned in plan.calls)


def _told(decision: Decision) -> str:
    verb = "approved" if decision.verdict == "approve" else "rejected"
    return f"{decision.by} {verb} it at {decision.at:%Y-%m-%d %H:%M %Z}"


def _hashed(facts: object) -> str:
    return digest_of(json.dumps(facts).encode())
