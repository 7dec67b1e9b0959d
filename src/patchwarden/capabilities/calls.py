"""Holding a call to the registry, and a diagnosis to the evidence that its calls require."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from patchwarden.capabilities.registry import Registry
from patchwarden.errors import PatchwardenError
from patchwarden.host.path_rules import matches
from patchwarden.host.repository import EXECUTABLE, FILE, Repository
from patchwarden.records.capability import PLACEHOLDER, TARGET, Capability, PlannedCall
from patchwarden.records.diagnosis import CapabilityCall, Diagnosis
from patchwarden.records.finding import Finding


class CallRefused(PatchwardenError):
    """A call may not run, and nothing was started for it."""

    outcome = "rejected"
    rule = "capability-refused"


@dataclass(frozen=True)
class Ground:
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


def promoted(registry: Registry, call: CapabilityCall) -> Capability:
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


def plan_call(capability: Capability, call: CapabilityCall, ground: Ground) -> PlannedCall:
    """Check a call's parameters and target, and the prerequisites."""
    for fault in _faults(capability, call, ground):
        raise CallRefused(f"The call of {capability.id} is refused: {fault}.")
    return _described(capability, call)


def require_as_shown(registry: Registry, planned: PlannedCall) -> None:
    """Check that a call is still promoted, and that its approver was told the truth about it."""
    capability, call = promoted(registry, planned.call), planned.call
    complete = call.parameters.keys() == capability.parameters.keys()
    if not complete or _described(capability, call) != planned:
        raise CallRefused(f"The proposal does not describe {call.id} as the registry does.")


def _described(capability: Capability, call: CapabilityCall) -> PlannedCall:
    return PlannedCall(
        call=call,
        title=capability.title,
        command=filled(capability.command, call),
        radius=capability.max_blast_radius,
    )


def filled(command: tuple[str, ...], call: CapabilityCall) -> tuple[str, ...]:
    values = {**call.parameters, TARGET: call.target}
    return tuple(PLACEHOLDER.sub(lambda name: str(values[name[1]]), part) for part in command)


def require_evidence(capability: Capability, cited: Collection[str]) -> None:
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
    ground = Ground(repository, tree, diagnosis.action.paths)
    planned: list[PlannedCall] = []
    for call in diagnosis.action.calls:
        capability = promoted(registry, call)
        require_evidence(capability, [cited.category for cited in diagnosis.citations])
        causal = capability.causal_paths
        if causal and not any(matches(causal, place.path) for place in diagnosis.locations):
            raise CallRefused(
                f"{call.id} is for a fault in {', '.join(causal)}, and no location lies there.",
                "Locate the cause, not where it shows; or leave the call out.",
            )
        if any(earlier.call == call for earlier in planned):
            raise CallRefused(f"The same call of {call.id} is made twice.", "Make it once.")
        planned.append(plan_call(capability, call, ground))
    return tuple(planned)


def call_faults(
    registry: Registry, repository: Repository, tree: str, diagnosis: Diagnosis
) -> Iterator[Finding]:
    try:
        plan_calls(registry, repository, tree, diagnosis)
    except CallRefused as refusal:
        yield Finding.of(refusal)


def _faults(capability: Capability, call: CapabilityCall, ground: Ground) -> Iterator[str]:
    for name in sorted(call.parameters.keys() - capability.parameters.keys()):
        yield f"it has no parameter {name[:60]!a}"
    for name, parameter in capability.parameters.items():
        if not parameter.allows(call.parameters.get(name)):
            yield f"the parameter {name} must be within {parameter.model_dump_json()}"
    if not _is_allowed(capability.allowed_targets, call.target, ground):
        allowed = ", ".join(capability.allowed_targets)
        yield f"the target {call.target!a} is no file or folder among {allowed}"
    for needed in capability.prerequisites:
        if not needed.holds(ground.repository.read(ground.tree, needed.path)):
            yield f"it needs {needed.in_words}"


def _is_allowed(patterns: tuple[str, ...], target: str, ground: Ground) -> bool:
    if target == ".":
        return target in patterns
    # A program would take these for an option, or for a file of options.
    if target.startswith(("-", "@", "+")):
        return False
    if ground.has_file(target):
        return matches(patterns, target)
    folder = target.removesuffix("/")
    return ground.has_folder(folder) and matches(patterns, f"{folder}/")
