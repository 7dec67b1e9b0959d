"""Changing the registry. Patchwarden only prepares the change: a person commits or merges it."""

import json
import shlex
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from pathlib import Path

from pydantic import JsonValue

from patchwarden.capabilities.registry import Registry, read_registry
from patchwarden.capabilities.review import read_draft
from patchwarden.config.load import validate
from patchwarden.errors import GitHubError, InvalidInput
from patchwarden.host.github_repository import GitHubRepository
from patchwarden.host.repository import FILE, Entry, Repository
from patchwarden.project import Project, open_project, read_project, unrecorded_scope
from patchwarden.publish.github_branch import Push
from patchwarden.publish.markdown import block, code, fit, inline, quote
from patchwarden.publish.payloads import PULL_REQUEST
from patchwarden.records.approval import Decision
from patchwarden.records.base import canonical, digest
from patchwarden.records.capability import Capability
from patchwarden.records.delivery import PullRequest
from patchwarden.records.finding import Finding
from patchwarden.records.patch import Candidate
from patchwarden.records.registry import (
    CHANGE_FILE,
    GateReport,
    Promotion,
    Revocation,
    Versioned,
    entry_path,
)
from patchwarden.records.result import Result
from patchwarden.runs.context import Conclusion, Options, RunContext
from patchwarden.runs.lifecycle import start_run
from patchwarden.verifier.verifier import Verifier


def promote(folder: Path, options: Options, github: GitHubRepository | None = None) -> Result:
    """Prepare the change that adds a draft, once it is approved and has passed its gate."""

    def entry(run: RunContext, registry: Registry) -> Promotion:
        stored = read_draft(folder)
        run.note(stored.draft.findings)
        return promotion_of(stored.capability, stored.approval(), stored.passed_gate(), registry)

    return _change(options, entry, github)


def revoke(
    name: str, by: str, reason: str, options: Options, github: GitHubRepository | None = None
) -> Result:
    """Prepare the change that withdraws a capability. Its entry stays, as a record."""

    def entry(run: RunContext, registry: Registry) -> Promotion:
        active = {found.capability.id: found for found in registry.active}
        if name not in active:
            raise InvalidInput(
                f"No capability {name!r} is promoted and unrevoked.", "See `capability list`."
            )
        said = run.scope.secrets.redact(reason)
        facts = {"by": by, "at": datetime.now(UTC).isoformat(), "reason": said}
        revocation = validate(Revocation, facts, "The revocation")
        return active[name].model_copy(update={"revocation": revocation})

    return _change(options, entry, github)


def list_capabilities(options: Options) -> Result:
    """Report each entry at the trusted commit, the revoked ones too."""
    with unrecorded_scope() as scope:
        project = read_project(scope, options)
        registry = read_registry(project.repository, project.base.tree)
    listed: list[JsonValue] = [_facts(entry) for entry in registry.entries.values()]
    return Result(outcome="done", findings=registry.findings, details={"capabilities": listed})


def promotion_of(
    capability: Capability, review: Decision, gate: GateReport, registry: Registry
) -> Promotion:
    """Give a capability the next version of its id."""
    if any(found.path == entry_path(capability.id) for found in registry.findings):
        raise InvalidInput(
            f"{entry_path(capability.id)} is no promotion, so the next version is not known.",
            "Restore that file from its history, or remove it.",
        )
    last = registry.entries.get(capability.id)
    if last and last.capability == capability:
        if last.revocation is None:
            raise InvalidInput(f"It is promoted already, as version {last.version}.")
        if last.revocation.at >= review.at:
            raise InvalidInput("It was revoked after this review.", "Propose it again.")
    version = last.version + 1 if last else 1
    return Promotion(
        format=1,
        version=version,
        digest=digest(Versioned(version=version, capability=capability)),
        capability=capability,
        review=review,
        gate=gate,
    )


def _change(
    options: Options,
    make: Callable[[RunContext, Registry], Promotion],
    github: GitHubRepository | None,
) -> Result:
    def flow(run: RunContext) -> Conclusion:
        project = open_project(run)
        entry = make(run, read_registry(project.repository, project.base.tree))
        change = Verifier(project, run).derive(_tree_with(project, entry))
        prefix = project.settings.pull_request.branch_prefix
        request = _pull_request(entry, project.base.branch, prefix, run.notes)
        payload = f"{json.dumps(request.model_dump(), indent=2)}\n".encode()
        files = {CHANGE_FILE: change.diff, PULL_REQUEST: payload}
        run.log.append("registry", entry, files)
        output = _facts(entry)
        if github:
            ours = github.under(prefix)
            output["pull_request_url"] = _send(run, ours, project.repository, change, request)
        return Conclusion("done", output=output)

    return start_run("capability", options, flow)


def _tree_with(project: Project, entry: Promotion) -> str:
    stored = Entry(FILE, project.repository.store(canonical(entry)))
    return project.repository.edit(project.base.tree, {entry_path(entry.capability.id): stored})


def _facts(entry: Promotion) -> dict[str, JsonValue]:
    return {
        "id": entry.capability.id,
        "version": entry.version,
        "digest": entry.digest,
        "status": "revoked" if entry.revocation else "promoted",
        "title": entry.capability.title,
    }


def _pull_request(
    entry: Promotion, base: str, prefix: str, findings: Iterable[Finding]
) -> PullRequest:
    name, verb = entry.capability.id, "Revoke" if entry.revocation else "Promote"
    warnings = [f"- **Warning:** {inline(f.message)}" for f in findings if f.severity == "warning"]
    return PullRequest(
        title=f"{verb} the capability {name}, version {entry.version}",
        body="\n\n".join([*warnings, *_account(entry), f"Digest: {code(entry.digest)}"]) + "\n",
        head=f"{prefix}{verb.lower()}-{name}-{entry.digest[:12]}",
        base=base,
    )


def _send(
    run: RunContext,
    github: GitHubRepository,
    repository: Repository,
    change: Candidate,
    request: PullRequest,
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
    run.log.intend("remote", f"{github.name}: branch {request.head}")
    Push(github, repository, change, request.head, message).start()
    run.log.intend("remote", f"{github.name}: pull request from {request.head}")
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
