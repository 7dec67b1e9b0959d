"""The kinds of work. A goal says what a patch must show, beyond breaking nothing."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar, Self

from patchwarden.records.finding import Finding
from patchwarden.records.incident import Incident
from patchwarden.records.patch import Grade, Proof, RedTest
from patchwarden.records.suite import SuiteRun
from patchwarden.verifier.checks import green
from patchwarden.verifier.checks.baseline import old_failures
from patchwarden.verifier.checks.hunks import source_hunks
from patchwarden.verifier.checks.no_fix import require_fix, warn_of_mere_upkeep
from patchwarden.verifier.checks.red import FailToPass, prove_red, reproduce, take_given
from patchwarden.verifier.checks.unneeded_hunk import Accounting, account_for
from patchwarden.verifier.verification import Verification

if TYPE_CHECKING:
    from patchwarden.verifier.testbed import Testbed


@dataclass(frozen=True)
class Achievement:
    """What a goal's checks showed. A stored proof needs at least one test that failed before."""

    red: FailToPass
    alone: SuiteRun
    """The last run of those tests on the patch, by themselves and without canaries."""
    accounting: Accounting


@dataclass(frozen=True)
class Goal(ABC):
    """The prompt, the checks and the grade for one kind of work."""

    prompt: ClassVar[str] = "fixer.md"
    """The file under fixing/prompts/ that holds the model's system prompt."""
    grade: ClassVar[Grade] = "self-tested"
    """What the checks earn. Probes and the examiner can raise it."""
    examined: ClassVar[bool] = True
    """Whether an examiner is asked for tests that the patch's author never sees."""
    base_may_be_broken: ClassVar[bool] = False
    """Whether work can start from a base on which no test loads."""
    failing: tuple[RedTest, ...] = ()
    """Tests that fail on the base as it stands, and that the patch is to mend."""

    def on_base(self, testbed: "Testbed", incident: Incident, earlier: Proof | None = None) -> Self:
        """Complete the goal from what the base does. A replay gives the `earlier` proof."""
        return self

    @abstractmethod
    def check(self, verification: Verification) -> Achievement:
        """Run what shows that the patch does its job. Raises `PatchRefused`."""

    def notes(self, baseline: SuiteRun) -> list[Finding]:
        """Return what a reviewer of the verified patch should know about the base."""
        return old_failures(baseline)


@dataclass(frozen=True)
class BugFix(Goal):
    """A reported bug: the patch brings a test that fails without its fix, and passes with it."""

    def check(self, verification: Verification) -> Achievement:
        # The patch changes what the code does.
        repository, deadline = verification.repository, verification.scope.deadline
        hunks = source_hunks(repository, verification.candidate, deadline.check)
        require_fix(hunks)
        # Step 3: a test fails without the fix.
        verification.scope.report("Running the new tests without and with the fix")
        red = self._failing_before(verification)
        # Step 4: it passes with the fix: among its neighbours, alone, and repeatedly.
        green.require_passing(verification, red)
        repeats = green.start_repeats(verification, red)
        # Step 7: each hunk is taken back in turn, and one that no test misses is warned of.
        warn_of_mere_upkeep(verification, hunks)
        accounting = account_for(verification, red, hunks)
        return Achievement(red, green.require_repeats(verification, red, repeats), accounting)

    def _failing_before(self, verification: Verification) -> FailToPass:
        return prove_red(verification)


@dataclass(frozen=True)
class FailingRun(BugFix):
    """A failed CI run: a bug whose tests exist already, and were not written by the fixer."""

    examined = False
    base_may_be_broken = True

    def on_base(self, testbed: "Testbed", incident: Incident, earlier: Proof | None = None) -> Self:
        runner, project = testbed.runner.result(), testbed.project
        reruns = project.settings.proof.reruns
        failing = reproduce(runner, project.base, testbed.baseline.result(), incident, reruns)
        # The log that narrowed them down is not kept for a replay, but its effect is.
        claimed = {name for test in earlier.red for name in (test.id, test.file)} if earlier else ()
        return replace(self, failing=tuple(t for t in failing if t.id in claimed) or failing)

    def notes(self, baseline: SuiteRun) -> list[Finding]:
        return []

    def _failing_before(self, verification: Verification) -> FailToPass:
        return take_given(verification, self.failing)


GOALS: dict[str, Goal] = {"fix": BugFix()}
"""Those that a caller can ask for, by `Options.goal`."""


def goal_for(name: str, incident: Incident | None = None) -> Goal:
    """Return the goal that was asked for, unless a failed CI run sets its own."""
    return FailingRun() if incident and incident.kind == "ci" else GOALS[name]
