"""Changing the registry. Patchwarden only prepares the change: a person commits or merges it."""

import json
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import JsonValue

from patchwarden.capabilities.drafts import promotion_of
from patchwarden.capabilities.pull_request import registry_pull_request, send_registry_change
from patchwarden.capabilities.registry import Registry, read_registry
from patchwarden.capabilities.review import read_dossier
from patchwarden.config.parse import validate
from patchwarden.errors import InvalidInput
from patchwarden.host.repository import FILE, Entry
from patchwarden.project import Project, open_project, read_project, unrecorded_scope
from patchwarden.publish.payloads import PULL_REQUEST
from patchwarden.records.base import canonical
from patchwarden.records.registry import CHANGE_FILE, Promotion, Revocation, entry_path
from patchwarden.records.result import Result
from patchwarden.runs.context import Conclusion, Options, RunContext
from patchwarden.runs.lifecycle import start_run
from patchwarden.verifier.verifier import Verifier

if TYPE_CHECKING:
    from patchwarden.host.github_repository import GitHubRepository


def promote(folder: Path, options: Options, github: "GitHubRepository | None" = None) -> Result:
    def entry(run: RunContext, registry: Registry) -> Promotion:
        dossier = read_dossier(folder)
        run.note(dossier.draft.findings)
        return promotion_of(dossier.capability, dossier.approval(), dossier.passed_gate(), registry)

    return _change(options, entry, github)


def revoke(
    name: str, by: str, reason: str, options: Options, github: "GitHubRepository | None" = None
) -> Result:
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
    with unrecorded_scope() as scope:
        project = read_project(scope, options)
        registry = read_registry(project.repository, project.base.tree)
    listed: list[JsonValue] = [_facts(entry) for entry in registry.entries.values()]
    return Result(outcome="done", findings=registry.findings, details={"capabilities": listed})


def _change(
    options: Options,
    make: Callable[[RunContext, Registry], Promotion],
    github: "GitHubRepository | None",
) -> Result:
    def flow(run: RunContext) -> Conclusion:
        project = open_project(run)
        entry = make(run, read_registry(project.repository, project.base.tree))
        change = Verifier(project, run).derive(_tree_with(project, entry))
        request = registry_pull_request(entry, project.base.branch, run.notes)
        payload = f"{json.dumps(request.model_dump(), indent=2)}\n".encode()
        files = {CHANGE_FILE: change.diff, PULL_REQUEST: payload}
        run.log.append("registry", entry, files)
        output = _facts(entry)
        if github:
            output["pull_request_url"] = send_registry_change(
                github,
                project.repository,
                change,
                request,
                lambda what: run.log.intend("remote", f"{github.name}: {what}"),
            )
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
