"""The best patch of a run that verifies none, kept for a person to finish."""

from dataclasses import dataclass, field

from patchwarden.records.attempt import Unverified
from patchwarden.records.finding import Finding, errors
from patchwarden.records.incident import Incident
from patchwarden.records.patch import AllowedPatch
from patchwarden.runs.context import RunContext
from patchwarden.verifier.checks import (
    changed_expectation,
    changed_test,
    minimum_grade,
    probe,
    regression,
    service_check,
    unneeded_hunk,
    whole_suite,
    wrong_kind,
)

# The proof reaches these only once the patch's own tests have failed without it and passed with it.
_LATE = (
    *(unneeded_hunk.RULE, regression.RULE, changed_test.RULE, changed_expectation.RULE),
    *(whole_suite.RULE, probe.RULE, service_check.RULE, wrong_kind.RULE),
)


@dataclass(frozen=True)
class Miss:
    """Only an allowed patch can be one: a refused diff may show a credential, or evidence."""

    attempt: int
    allowed: AllowedPatch
    summary: str
    findings: tuple[Finding, ...] = ()
    """Why it was refused. Empty if the run ended before a verdict."""
    finished: bool = True
    """False if the model was cut off."""

    @property
    def nearness(self) -> int:
        """Say how far it got. What only lacks a verdict may be right, if it is whole."""
        rules = {finding.rule for finding in errors(self.findings)}
        if rules == {minimum_grade.RULE}:
            return 3
        if rules.intersection(_LATE) or (self.finished and not rules):
            return 2
        return int(self.finished)


@dataclass(frozen=True)
class NearMisses:
    """The patches of one run that policy allowed."""

    by_attempt: dict[int, Miss] = field(default_factory=dict)

    def add(self, miss: Miss) -> None:
        self.by_attempt[miss.attempt] = miss

    @property
    def best(self) -> Miss | None:
        """Of equals the later one wins, since it had the other's feedback."""
        return max(self.by_attempt.values(), key=lambda m: (m.nearness, m.attempt), default=None)

    def keep(self, run: RunContext) -> tuple[Finding, ...]:
        """Put the best in the run's folder, and return the note that says so."""
        if not (best := self.best):
            return ()
        candidate = best.allowed.candidate
        rules = tuple(dict.fromkeys(finding.rule for finding in errors(best.findings)))
        incident = run.log.last("incident", Incident)
        kind = "auto" if wrong_kind.RULE in rules else run.options.kind
        record = Unverified(
            attempt=best.attempt,
            commit=candidate.base.commit,
            tree=candidate.tree,
            paths=tuple(change.path for change in candidate.changes),
            summary=best.summary,
            refused_by=rules,
            kind=None if incident and incident.kind == "ci" else kind,
        )
        run.log.append("unverified", record, {record.FILE: candidate.diff})
        message = f"Attempt {best.attempt}'s patch is in the run's {record.FILE}, not proved."
        return (Finding(rule="unverified-edits", severity="note", message=message),)
