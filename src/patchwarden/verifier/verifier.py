"""Where a patch is accepted: `admit` reads it, and `prove` runs it.

Fix, check, replay and the examiner all come through here, and delivery through `admit`. The steps
are those of docs/proof.md: `derive` is step 1, the testbed takes step 2, and every run must meet
step 6. Runs that do not depend on each other overlap.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from patchwarden.errors import Halted, Skipped
from patchwarden.host.text import to_text
from patchwarden.languages.roles import base_with, derive, part_of
from patchwarden.project import Project
from patchwarden.records.base import Record
from patchwarden.records.finding import Finding, Refusal, errors
from patchwarden.records.patch import AllowedPatch, Candidate, Counts, Proof, VerifiedPatch
from patchwarden.runs.context import RunContext
from patchwarden.verifier.checks.changed_expectation import show_changed_expectations
from patchwarden.verifier.checks.changed_test import warn_of_dropped
from patchwarden.verifier.checks.edited_test import note_edits
from patchwarden.verifier.checks.examiner import Exam, no_exam, run_exam, validate_exam
from patchwarden.verifier.checks.green import require_in_company
from patchwarden.verifier.checks.minimum_grade import shortfall
from patchwarden.verifier.checks.not_tested import not_tested
from patchwarden.verifier.checks.partial_suite import warn_if_partial
from patchwarden.verifier.checks.probe import judge_probes, start_probes
from patchwarden.verifier.checks.project_check import start_checks, warn_of_complaints
from patchwarden.verifier.checks.regression import (
    await_old_tests,
    require_no_regression,
    start_old_tests,
)
from patchwarden.verifier.checks.service_check import require_service_checks
from patchwarden.verifier.checks.stray_pass import warn_of_stray_passes
from patchwarden.verifier.checks.unrun_tests import count_unrun
from patchwarden.verifier.checks.whole_suite import (
    await_whole,
    require_good_end_alone,
    require_whole,
    start_whole,
)
from patchwarden.verifier.dependencies.outcome import Installation
from patchwarden.verifier.edits.table import sort_edits
from patchwarden.verifier.goals import Goal
from patchwarden.verifier.rules.leniency import STRICT, Leniency
from patchwarden.verifier.rules.table import judge, set_aside
from patchwarden.verifier.verification import PatchRefused, Verification, open_verification

if TYPE_CHECKING:
    from patchwarden.verifier.testbed import Testbed

EXAM_FILE = "examiner.diff"


@dataclass(frozen=True)
class Verifier:
    """Judges trees against one base, under that base's settings."""

    project: Project
    run: RunContext | None = None
    """Where verdicts are recorded. Without a run, as at delivery, a patch can only be admitted."""
    base_may_be_broken: bool = False
    fresh_baseline: bool = False
    _derived: dict[str, Candidate] = field(default_factory=dict, init=False)
    _installed: dict[str, Installation] = field(default_factory=dict, init=False)

    def admit(self, tree: str, leniency: Leniency = STRICT) -> AllowedPatch | Refusal:
        """Read the patch that leads to `tree`, and hold it to the rules. None of its code runs.

        With `leniency` the allowed patch may be a part of it. If none is left, the run is skipped.
        Which manifests and locks belong to that part is known only once they are installed.
        """
        candidate = self.derive(tree)
        self._record("candidate", candidate)
        verdict = self._read(candidate) if leniency is STRICT else self._read_part(tree, leniency)
        self._record("refusal" if isinstance(verdict, Refusal) else "policy", verdict)
        if isinstance(verdict, AllowedPatch):
            # A diff that is refused is not kept: it may show a credential, or a hidden file.
            tree, diff = verdict.candidate.tree, verdict.candidate.diff
            self._record("diff", {"tree": tree, "text": diff.decode(errors="replace")})
        return verdict

    def allows(self, tree: str) -> bool:
        """Say whether `admit` would allow a model's patch, and record nothing."""
        return isinstance(self._read(self.derive(tree)), AllowedPatch)

    def prove(self, allowed: AllowedPatch, goal: Goal) -> VerifiedPatch | Refusal:
        """Run an admitted patch, in containers with no network."""
        testbed = self.testbed
        installed = self._installed.get(allowed.candidate.tree, Installation())
        runner, scope = installed.runner or testbed.runner.result(), testbed.run.scope
        with open_verification(
            self.project, allowed, runner, testbed.baseline, scope, installed.manifests
        ) as under_way:
            try:
                verified = _prove(under_way, goal, testbed)
            except PatchRefused as error:
                refused = installed.explain(error.findings)
                findings = (*refused, *allowed.findings, *under_way.findings)
            else:
                self._record("proof", verified)
                return verified
        # If the base's own suite cannot run, that is the news, and the patch is not to blame.
        testbed.baseline.result()
        self._record("refusal", refusal := Refusal(stage="proof", findings=findings))
        return refusal

    def admit_exam(self, tree: str, feature: str = "") -> Exam | Finding:
        """Take only the tests from an examiner's tree, under the same rules as any patch."""
        repository, base = self.project.repository, self.project.base
        if not (tests := part_of(repository, self.derive(tree), "test")):
            return no_exam("it wrote no test")
        allowed = self._read(self.derive(base_with(repository, base.tree, tests)))
        if isinstance(allowed, Refusal):
            return no_exam(f"policy refuses its tests ({errors(allowed.findings)[0].rule})")
        testbed = self.testbed
        runner = testbed.runner.result()
        exam = validate_exam(repository, runner, testbed.baseline, allowed, feature)
        if isinstance(exam, Exam):
            files = {EXAM_FILE: allowed.candidate.diff}
            testbed.run.log.append("exam", {"tests": len(exam.cases)}, files)
        return exam

    def cross_check(
        self, verified: VerifiedPatch, exam: Exam
    ) -> tuple[VerifiedPatch, tuple[Finding, ...]]:
        """Return the patch with its grade raised or with a warning, and hints for a retry."""
        return run_exam(self.project.repository, self.testbed.runner.result(), verified, exam)

    def below_minimum(self, verified: VerifiedPatch) -> Finding | None:
        """Object to a model's patch whose final grade is lower than the settings demand."""
        return shortfall(verified, self.project.settings.proof.minimum_grade)

    def derive(self, tree: str) -> Candidate:
        """Have Git say what the patch is. One that holds a secret of ours halts the run."""
        project, known = self.project, self._derived
        if tree not in known:
            known[tree] = derive(project.repository, project.base, tree, project.settings.layout)
        candidate = known[tree]
        if self.run and (name := self.run.scope.secrets.found_in(candidate.diff)):
            raise Halted(
                f"The patch holds the value of {name}. Nothing was kept or sent.",
                "If that is a secret, replace it and find out how it got there. If not, unset it.",
            )
        return candidate

    @cached_property
    def testbed(self) -> "Testbed":
        """Started on first use, so that a patch which the rules refuse needs no engine."""
        from patchwarden.verifier.testbed import start_testbed

        assert self.run, "a container needs a run to answer for it"
        return start_testbed(
            self.run, self.project, may_be_broken=self.base_may_be_broken, fresh=self.fresh_baseline
        )

    def _read_part(self, tree: str, leniency: Leniency) -> AllowedPatch | Refusal:
        repository, base, whole = self.project.repository, self.project.base, self.derive(tree)
        aside = set_aside(whole, repository, self.project.settings, leniency)
        if isinstance(aside, Refusal):
            return aside

        def read_without(paths: Collection[str]) -> AllowedPatch | Refusal | None:
            if not (rest := [change for change in whole.changes if change.path not in paths]):
                return None
            return self._read(self.derive(base_with(repository, base.tree, rest)), leniency)

        reasons, installed = {**aside.untestable, **aside.guarded}, Installation()
        verdict = read_without(reasons)
        # Nothing is installed for a patch that the rules refuse.
        if (
            self.run
            and aside.untestable.keys() - aside.guarded
            and not isinstance(verdict, Refusal)
        ):
            from patchwarden.verifier.dependencies.installation import install

            paths = (aside.untestable, aside.guarded)
            installed = install(self.run, self.project, whole, *paths, lambda: self.testbed)
            reasons = {**installed.sentences, **aside.guarded}
            verdict = read_without(reasons) if installed.manifests else verdict
        warnings = not_tested(reasons)
        if verdict is None:
            if self.run:
                self.run.note(warnings)
            raise Skipped("The change holds nothing that Patchwarden can test.")
        if isinstance(verdict, AllowedPatch):
            verdict = installed.applied_to(verdict)
            self._installed[verdict.candidate.tree] = installed
        return verdict.model_copy(update={"findings": (*verdict.findings, *warnings)})

    def _read(self, candidate: Candidate, leniency: Leniency = STRICT) -> AllowedPatch | Refusal:
        repository = self.project.repository

        def text(tree: str, path: str) -> str:
            return to_text(repository.read(tree, path) or b"", errors="replace")

        # It copies nothing of the run's private evidence.
        if self.run and (privacy := self.run.log.privacy).guards_patches:
            trees = (candidate.base.tree, candidate.tree)
            paths = (change.path for change in candidate.changes)
            versions = {path: (text(trees[0], path), text(trees[1], path)) for path in paths}
            if copied := tuple(privacy.copied_into(versions)):
                return Refusal(stage="policy", findings=copied)
        # No rule finds an error in it.
        return judge(candidate, repository, self.project.settings, leniency)

    def _record(self, kind: str, data: Record | Mapping[str, str]) -> None:
        if self.run:
            self.run.log.append(kind, data)


def _prove(verification: Verification, goal: Goal, testbed: "Testbed") -> VerifiedPatch:
    """Meet each obligation in turn. One that does not hold raises `PatchRefused`."""
    allowed, candidate = verification.allowed, verification.candidate
    old_tests, whole = start_old_tests(verification), start_whole(verification)
    # Steps 3, 4 and 7: the patch does what its goal asks.
    achieved = goal.check(verification)
    tested = achieved.tested
    red = tested.red.failing if tested else ()
    probes = [start_probes(verification, tree) for tree in (candidate.base.tree, candidate.tree)]
    checks = start_checks(verification, testbed.checks, lambda: testbed.start_tools().result())
    verification.scope.report("Running the existing suite on the patched code")
    after, delivered = await_old_tests(verification, old_tests), await_whole(whole)
    # Step 5: the base's own tests still pass on the patched source, or an edit answers for them.
    edits = sort_edits(verification, after, delivered)
    require_no_regression(verification, after, edits)
    goal.allow(verification, edits.overturned)
    overturned = show_changed_expectations(verification, edits.overturned)
    warn_of_dropped(verification, edits)
    note_edits(verification, edits)
    # Step 5 again: the tree that is delivered loads, passes and ends well.
    require_whole(verification, delivered, edits.answered)
    require_in_company(red, delivered)
    require_good_end_alone(verification, delivered, red, tested.alone if tested else None)
    warn_of_stray_passes(verification, red, after)
    # Where there are probes, they pass.
    probing = judge_probes(verification, probes[0].result(), probes[1].result())
    known = {case.id for case in verification.baseline().cases}
    # A run in which no test loads has no canaries.
    watched = [run for run in (after, tested and tested.red.on_candidate) if run and run.cases]
    proof = Proof(
        kind=achieved.goal.kind,
        environment=verification.runner.environment,
        red=tested.failures if tested else (),
        green_runs=verification.settings.proof.repeats if tested else 0,
        before=Counts.of(verification.baseline()),
        after=Counts.of(after),
        unrun=count_unrun(verification, delivered),
        partial=warn_if_partial(verification),
        new_tests=len(tested.red.new if tested else delivered.ids("passed") - known),
        canaries=bool(watched) and all(run.canaries for run in watched),
        hunks=tested.accounting.hunks if tested else (),
        probes=probing.passing,
        # No check against real services vetoes it.
        service_checks=require_service_checks(verification),
        overturned=overturned,
        checks=warn_of_complaints(verification, checks),
    )
    achieved.goal.advise(verification, delivered)
    notes = goal.notes(verification.baseline())
    return VerifiedPatch(
        allowed=allowed,
        proof=proof,
        grade="probed" if tested and probing.decisive else achieved.goal.grade,
        findings=(*allowed.findings, *verification.findings, *notes),
    )
