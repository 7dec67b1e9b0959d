"""From what a proposer says to a record that can be saved, and from there to a promotion."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from patchwarden.capabilities.registry import Registry
from patchwarden.config.parse import validate
from patchwarden.config.settings import CONFIG_PATH
from patchwarden.errors import InvalidInput
from patchwarden.host.path_rules import matches
from patchwarden.host.secrets import Secrets
from patchwarden.records.approval import Decision
from patchwarden.records.base import digest
from patchwarden.records.capability import Capability, Prerequisite
from patchwarden.records.diagnosis import Diagnosis
from patchwarden.records.finding import Finding
from patchwarden.records.registry import GateReport, Promotion, Versioned, entry_path
from patchwarden.runs.store import redacted

Observed = Callable[[Prerequisite], bool]

_OUT_OF_REACH = (CONFIG_PATH, entry_path("any"), ".github/workflows/any.yml")


def from_proposer(said: Mapping[str, Any], diagnosis: Diagnosis) -> Capability:
    """Complete a model's record with what code has checked, or raise `InvalidInput`."""
    ours = {"format": 1, "source_evidence": diagnosis.model_dump(mode="json")["citations"]}
    capability = validate(Capability, {**said, **ours}, "The record")
    cited = {citation.category for citation in diagnosis.citations}
    if unseen := set(capability.required_evidence) - cited:
        raise InvalidInput(
            f"The record requires evidence of the kind {min(unseen)}, which was not cited.",
            f"Require only kinds among: {', '.join(sorted(cited))}.",
        )
    return capability


def vetted(
    capability: Capability, observed: Observed, secrets: Secrets
) -> tuple[Capability, list[Finding]]:
    """Strip the prerequisites that were never observed. Raise if the rest cannot be saved."""
    kept = tuple(filter(observed, capability.prerequisites))
    if not kept:
        wanted = "; ".join(needed.in_words for needed in capability.prerequisites)
        raise InvalidInput(
            f"None of the record's prerequisites was observed in the commit: {wanted}.",
            "Name a committed file on which the command depends. A model must have read all of it.",
        )
    stripped = [_stripped(needed) for needed in capability.prerequisites if needed not in kept]
    capability = capability.model_copy(update={"prerequisites": kept})
    for fault in _faults(capability, secrets):
        raise InvalidInput(f"The record cannot be saved: {fault}.", "Mend that.")
    return capability, stripped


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


def _faults(capability: Capability, secrets: Secrets) -> Iterator[str]:
    data = capability.model_dump(mode="json")
    if redacted(data, secrets) != data:
        yield "it holds what looks like a secret"
    for path in _OUT_OF_REACH:
        if matches(capability.max_blast_radius.paths, path):
            yield f"its blast radius reaches {path}; narrow it, or add the pattern !.github/**"
    for command in (capability.command, *capability.verification_steps):
        if not all(part.isascii() and part.isprintable() for part in command):
            yield "a command holds a character that is not printable ASCII"


def _stripped(needed: Prerequisite) -> Finding:
    return Finding(
        rule="prerequisite-stripped",
        severity="warning",
        message=f"The prerequisite {needed.path!a} was never observed as stated, and was removed.",
        remedy="Check that the capability is safe without it.",
    )
