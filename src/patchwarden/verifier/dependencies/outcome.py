"""What became of a patch's manifests and locks, and how the proof tells of it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from patchwarden.records.finding import Finding
from patchwarden.records.patch import AllowedPatch
from patchwarden.sandbox.suite_runner import SuiteRunner
from patchwarden.verifier.verification import listed

RULE = "dependency-change"


@dataclass(frozen=True)
class Installation:
    """By default, that of a patch which changes no dependency."""

    reasons: Mapping[str, str] = field(default_factory=dict)
    """The files that keep the base's version, each with a clause that says why."""
    manifests: frozenset[str] = frozenset()
    """The files that the proof holds as the patch has them."""
    runners: Mapping[str, SuiteRunner] = field(default_factory=dict)
    """By its label, each project for which the base's environment will not do."""
    findings: tuple[Finding, ...] = ()

    @property
    def sentences(self) -> dict[str, str]:
        """The reasons, as the warning `not-tested` gives them."""
        return {path: f"Reason: {why.rstrip('.')}." for path, why in self.reasons.items()}

    def applied_to(self, allowed: AllowedPatch) -> AllowedPatch:
        """Drop the warning for what is tested after all."""
        # A list of requirements under tests/ goes with the code, not with the patch's tests.
        changes = tuple(
            change.model_copy(update={"role": "source"})
            if change.path in self.manifests
            else change
            for change in allowed.candidate.changes
        )
        kept = (f for f in allowed.findings if f.rule != RULE or f.path not in self.manifests)
        candidate = allowed.candidate.model_copy(update={"changes": changes})
        return allowed.model_copy(
            update={"candidate": candidate, "findings": (*kept, *self.findings)}
        )

    def explain(self, errors: Iterable[Finding]) -> list[Finding]:
        """Tell with each failure of the proof what the patch had to do without."""
        more = (
            f"\nThe tests ran without the patch's {listed(self.reasons)}, which may be the cause."
        )
        return [
            each.model_copy(update={"message": each.message + more})
            if self.reasons and each.rule != "wrong-kind"
            else each
            for each in errors
        ]
