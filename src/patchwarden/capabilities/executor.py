"""Running a call on a tree. A tree never changes, so to roll back is to keep the one before."""

from dataclasses import dataclass

from patchwarden.capabilities.calls import CallRefused, Ground, filled, plan_call, promoted
from patchwarden.capabilities.registry import Registry
from patchwarden.errors import PatchwardenError
from patchwarden.host.path_rules import matches
from patchwarden.host.repository import Repository
from patchwarden.records.capability import BlastRadius, Capability
from patchwarden.records.diagnosis import CapabilityCall
from patchwarden.sandbox.suite_runner import EditCommand, RunEdit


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
    capability = promoted(registry, call)
    if capability.approval_policy == "each-use" and not approved:
        raise CallRefused(f"Each use of {call.id} needs approval, and this one has none.")
    return capability


@dataclass(frozen=True)
class Executor:
    repository: Repository
    run: RunEdit

    def execute(self, capability: Capability, call: CapabilityCall, tree: str) -> str:
        """Return the tree that a call makes, or raise `CallRefused` or `RolledBack`."""
        command = plan_call(capability, call, Ground(self.repository, tree)).command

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
            edit(f"verification step {number}", filled(step, call), made, collect=False)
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
