"""Holding a call to the registry and to the evidence that it requires, and running it on a tree."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from patchwarden.capabilities.registry import Registry
from patchwarden.errors import PatchwardenError
from patchwarden.host.path_rules import matches
from patchwarden.host.repository import EXECUTABLE, FILE, Repository
from patchwarden.project import Project
from patchwarden.records.capability import PLACEHOLDER, TARGET, BlastRadius, Capability, PlannedCall
from patchwarden.records.diagnosis import CapabilityCall, Diagnosis
from patchwarden.records.finding import Finding
from patchwarden.sandbox.suite_runner import EditCommand, EditResult


class CallRefused(PatchwardenError):
    """A call may not run, and nothing was started for it."""

    outcome = "rejected"
    rule = "capability-refused"


@dataclass(frozen=True)
class _Workspace:
    """The tree that a call would run on."""

    repository: Repository
    tree: str
    to_come: Collection[str] = ()
    """Files that the fixer has yet to add."""

    def has_file(self, path: str) -> bool:
        entry = self.repository.files(self.tree).get(path)
        return entry.mode in (FILE, EXECUTABLE) if entry else path in self.to_come

    def has_folder(self, path: str) -> bool:
        return any(other.startswith(f"{path}/") for other in self.repository.files(self.tree))


def _promoted(registry: Registry, call: CapabilityCall) -> Capability:
    """Check a call's id, version and digest."""
    if (entry := registry.entries.get(call.id)) is None:
        raise CallRefused(f"No capability {call.id!a} is promoted.", "Call only those on offer.")
    if revoked := entry.revocation:
        raise CallRefused(
            f"The capability {call.id} was revoked by {revoked.by}: {revoked.reason}",
            "Ask for the fix again, which then goes without it.",
        )
    if (call.version, call.digest) != (entry.version, entry.digest):
        raise CallRefused(
            f"The call is not of {call.id} as it is promoted.",
            f"The registry has version {entry.version}, with the digest {entry.digest}.",
        )
    return entry.capability


def _plan_call(capability: Capability, call: CapabilityCall, workspace: _Workspace) -> PlannedCall:
    """Check a call's parameters and target, and the prerequisites."""
    for fault in _faults(capability, call, workspace):
        raise CallRefused(f"The call of {capability.id} is refused: {fault}.")
    return _described(capability, call)


def require_as_shown(registry: Registry, planned: PlannedCall) -> None:
    """Check that a call is still promoted, and that its approver was told the truth about it."""
    capability, call = _promoted(registry, planned.call), planned.call
    complete = call.parameters.keys() == capability.parameters.keys()
    if not complete or _described(capability, call) != planned:
        raise CallRefused(f"The proposal does not describe {call.id} as the registry does.")


def _described(capability: Capability, call: CapabilityCall) -> PlannedCall:
    return PlannedCall(
        call=call,
        title=capability.title,
        command=_filled(capability.command, call),
        radius=capability.max_blast_radius,
    )


def _filled(command: tuple[str, ...], call: CapabilityCall) -> tuple[str, ...]:
    values = {**call.parameters, TARGET: call.target}
    return tuple(PLACEHOLDER.sub(lambda name: str(values[name[1]]), part) for part in command)


def require_evidence(capability: Capability, cited: Collection[str]) -> None:
    """Raise `CallRefused` unless the cited kinds are those that the capability requires."""
    required = set(capability.required_evidence)
    if missing := required - set(cited):
        raise CallRefused(
            f"{capability.id} needs evidence of these kinds: {', '.join(sorted(missing))}.",
            "Cite it if it is there. If not, leave the call out.",
        )
    # Reading the code is always in order.
    if stray := set(cited) - required - {"file"}:
        raise CallRefused(
            f"For {capability.id}, evidence of the kind {min(stray)} is not causal.",
            "Cite only what shows the cause, or leave the call out.",
        )


def plan_calls(
    registry: Registry, repository: Repository, tree: str, diagnosis: Diagnosis
) -> tuple[PlannedCall, ...]:
    """Return a diagnosis's calls, or raise `CallRefused`."""
    workspace = _Workspace(repository, tree, diagnosis.action.paths)
    planned: list[PlannedCall] = []
    for call in diagnosis.action.calls:
        capability = _promoted(registry, call)
        require_evidence(capability, [cited.category for cited in diagnosis.citations])
        causal = capability.causal_paths
        if causal and not any(matches(causal, place.path) for place in diagnosis.locations):
            raise CallRefused(
                f"{call.id} is for a fault in {', '.join(causal)}, and no location lies there.",
                "Locate the cause, not where it shows; or leave the call out.",
            )
        if any(earlier.call == call for earlier in planned):
            raise CallRefused(f"The same call of {call.id} is made twice.", "Make it once.")
        planned.append(_plan_call(capability, call, workspace))
    return tuple(planned)


def call_faults(registry: Registry, project: Project, diagnosis: Diagnosis) -> list[Finding]:
    """Give `plan_calls`'s refusal as a finding, which the diagnoser can answer."""
    try:
        plan_calls(registry, project.repository, project.base.tree, diagnosis)
    except CallRefused as refusal:
        return [Finding.of(refusal)]
    return []


def _faults(capability: Capability, call: CapabilityCall, workspace: _Workspace) -> Iterator[str]:
    for name in sorted(call.parameters.keys() - capability.parameters.keys()):
        yield f"it has no parameter {name[:60]!a}"
    for name, parameter in capability.parameters.items():
        if not parameter.allows(call.parameters.get(name)):
            yield f"the parameter {name} must be within {parameter.model_dump_json()}"
    if not _is_allowed(capability.allowed_targets, call.target, workspace):
        allowed = ", ".join(capability.allowed_targets)
        yield f"the target {call.target!a} is no file or folder among {allowed}"
    for needed in capability.prerequisites:
        if not needed.holds(workspace.repository.read(workspace.tree, needed.path)):
            yield f"it needs {needed.in_words}"


def _is_allowed(patterns: tuple[str, ...], target: str, workspace: _Workspace) -> bool:
    if target == ".":
        return target in patterns
    # A program would take these for an option, or for a file of options.
    if target.startswith(("-", "@", "+")):
        return False
    if workspace.has_file(target):
        return matches(patterns, target)
    folder = target.removesuffix("/")
    return workspace.has_folder(folder) and matches(patterns, f"{folder}/")


class RolledBack(PatchwardenError):
    """A call ran, and its result was thrown away."""

    outcome = "rejected"
    rule = "capability-rolled-back"

    def __init__(self, capability: Capability, why: str) -> None:
        super().__init__(
            f"The capability {capability.id} was rolled back: {why}",
            "Edit its inputs so that it succeeds within its limits.",
        )


def authorised(registry: Registry, call: CapabilityCall, *, approved: bool) -> Capability:
    """Return what a call may run, given the registry as it is now."""
    capability = _promoted(registry, call)
    if capability.approval_policy == "each-use" and not approved:
        raise CallRefused(f"Each use of {call.id} needs approval, and this one has none.")
    return capability


@dataclass(frozen=True)
class Executor:
    """Runs calls in the container. To roll back is to keep the tree from before."""

    repository: Repository
    run: Callable[[EditCommand], EditResult]

    def execute(self, capability: Capability, call: CapabilityCall, tree: str) -> str:
        """Return the tree that a call makes, or raise `CallRefused` or `RolledBack`."""
        command = _plan_call(capability, call, _Workspace(self.repository, tree)).command

        def edit(what: str, argv: tuple[str, ...], on: str, collect: bool = True) -> str:
            seconds = capability.timeout_seconds
            result = self.run(EditCommand(tree=on, argv=argv, seconds=seconds, collect=collect))
            if result.tree is None:
                raise RolledBack(capability, f"{what} {result.failure}")
            return result.tree

        made = edit("its command", command, tree)
        if excess := self._excess(capability.max_blast_radius, tree, made):
            raise RolledBack(capability, f"it went beyond its blast radius, as {excess}.")
        for number, step in enumerate(capability.verification_steps, 1):
            edit(f"verification step {number}", _filled(step, call), made, collect=False)
        if capability.idempotency == "idempotent" and edit("a second run", command, made) != made:
            raise RolledBack(capability, "it is meant to be idempotent, but a second run differs.")
        return made

    def _excess(self, radius: BlastRadius, old: str, new: str) -> str | None:
        changed = self.repository.differences(old, new)
        for path in changed:
            if not matches(radius.paths, path):
                return f"it changed {path!a}"
        if len(changed) > radius.files:
            return f"it changed {len(changed)} files, and may change {radius.files}"
        rows = self.repository.git("diff-tree", "-r", "--no-renames", "--numstat", "-z", old, new)
        counts = [count for row in rows.split(b"\0") if row for count in row.split(b"\t")[:2]]
        if b"-" in counts:
            return "it changed a binary file, whose lines cannot be counted"
        if (lines := sum(map(int, counts))) > radius.lines:
            return f"it changed {lines} lines, and may change {radius.lines}"
        return None
