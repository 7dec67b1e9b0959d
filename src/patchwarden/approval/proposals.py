"""From a checked diagnosis to the record that a person is asked to approve."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from patchwarden.approval.contract import policy_of, subject_of
from patchwarden.config.load import Configuration
from patchwarden.config.settings import Layout
from patchwarden.errors import InvalidInput
from patchwarden.host.secrets import Secrets
from patchwarden.languages.roles import role_of
from patchwarden.records.approval import ApprovalRequest, Budget, FixPlan, Origin
from patchwarden.records.base import canonical
from patchwarden.records.diagnosis import Diagnosis
from patchwarden.records.finding import Finding
from patchwarden.records.incident import Incident
from patchwarden.records.patch import Base
from patchwarden.runs.store import redacted

PATHS_BIND = (
    "A maintainer may be asked to approve your action. The fix can then touch only the files in "
    "`action.paths`, and must add a test: name that test's file too."
)
"""For the diagnoser's prompt."""

# A comment must hold the record whole, and beside it an account of about the same size.
_LARGEST = 28_000


def make_proposal(
    *,
    run: str,
    incident: Incident,
    base: Base,
    plan: FixPlan,
    configuration: Configuration,
    origin: Origin | None,
    secrets: Secrets,
) -> ApprovalRequest:
    settings, now = configuration.settings, datetime.now(UTC).replace(microsecond=0)
    draft = ApprovalRequest(
        format=1,
        run=run,
        incident=subject_of(incident),
        base_commit=base.commit,
        branch=base.branch,
        plan=plan,
        policy=policy_of(configuration),
        budget=Budget.of(settings.limits),
        expires_at=now + timedelta(hours=settings.approval.expiry_hours),
        origin=origin,
    )
    # Redacted before it is hashed, or storing it would change its digest.
    proposal = ApprovalRequest.model_validate(redacted(draft.model_dump(mode="json"), secrets))
    if len(canonical(proposal).replace(b"<", b"\\u003c")) > _LARGEST:
        raise InvalidInput(
            "The proposal is too long for a comment to carry.",
            "Narrow the issue, or shorten the text that follows the command.",
        )
    return proposal


def untestable(diagnosis: Diagnosis, layout: Layout) -> Iterator[Finding]:
    """Spare a person the approval of paths within which nothing could be proved."""
    action = diagnosis.action
    if action.changes_files and all(role_of(path, layout) != "test" for path in action.paths):
        yield Finding(
            rule="action-without-test",
            severity="error",
            message="The action's paths hold no test file, so no fix within them could be proved.",
            remedy="Name the file that will hold the new test.",
        )
