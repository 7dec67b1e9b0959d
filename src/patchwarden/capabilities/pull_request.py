"""A promotion or a revocation as a draft pull request. Only a person's merge gives it effect."""

import shlex
from collections.abc import Callable, Iterable

from patchwarden.errors import GitHubError, InvalidInput
from patchwarden.host.github_repository import GitHubRepository
from patchwarden.host.repository import Repository
from patchwarden.publish.github_branch import Push
from patchwarden.publish.markdown import block, code, fit, inline, quote
from patchwarden.records.delivery import BRANCH_PREFIX, PullRequest
from patchwarden.records.finding import Finding
from patchwarden.records.patch import Candidate
from patchwarden.records.registry import Promotion


def registry_pull_request(entry: Promotion, base: str, findings: Iterable[Finding]) -> PullRequest:
    name, verb = entry.capability.id, "Revoke" if entry.revocation else "Promote"
    warnings = [f"- **Warning:** {inline(f.message)}" for f in findings if f.severity == "warning"]
    return PullRequest(
        title=f"{verb} the capability {name}, version {entry.version}",
        body="\n\n".join([*warnings, *_account(entry), f"Digest: {code(entry.digest)}"]) + "\n",
        head=f"{BRANCH_PREFIX}{verb.lower()}-{name}-{entry.digest[:12]}",
        base=base,
    )


def send_registry_change(
    github: GitHubRepository,
    repository: Repository,
    change: Candidate,
    request: PullRequest,
    intend: Callable[[str], None],
) -> str:
    """Return the address of the draft. Sending the same change again finds it."""
    base, tip = change.base.commit, github.tip(request.base)
    if tip is None or not github.precedes(base, tip):
        raise InvalidInput(
            f"The commit {base} is not in the history of {request.base} on GitHub.",
            "Check that branch out, and pull.",
        )
    if pull := github.pull_from(request.head):
        return github.pull_url(pull)
    message = f"{request.title}\n\nPatchwarden-Base: {base}\nPatchwarden-Tree: {change.tree}\n"
    intend(f"branch {request.head}")
    Push(github, repository, change, request.head, message).start()
    intend(f"pull request from {request.head}")
    try:
        pull = github.persist(
            lambda: (
                github.pull_from(request.head)
                or github.create_draft(request.title, request.body, request.head, request.base)
            )
        )
    except GitHubError as error:
        remedy = f"The branch {request.head} is pushed: open the pull request yourself."
        raise GitHubError(error.message, remedy) from error
    return github.pull_url(pull)


def _account(entry: Promotion) -> list[str]:
    capability, review, gate = entry.capability, entry.review, entry.gate
    if revoked := entry.revocation:
        return [
            f"Once this is merged, nothing can call it. {code(revoked.by)}:",
            quote(revoked.reason),
        ]
    radius = capability.max_blast_radius
    each_use = capability.approval_policy == "each-use"
    return [
        "Once this is merged, a fix can have this run in a container with no network, "
        f"**{'each time with' if each_use else 'with no further'} approval**:",
        block(fit(shlex.join(capability.command), 4000), "sh"),
        quote(capability.summary),
        f"- It may change {radius.extent} among "
        f"{', '.join(map(code, radius.paths))}.\n"
        f"- Reviewed by {code(review.by)}{' (simulated)' * (review.via == 'simulated')} "
        f"at {review.at:%Y-%m-%d %H:%M %Z}.\n"
        f"- The gate passed {gate.passed} cases on commit {code(gate.commit[:12])}.",
    ]
