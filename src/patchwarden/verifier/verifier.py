"""Where a patch is accepted: `admit` reads it, and `prove` runs it.

Fix, check, replay and the examiner all come through here, and delivery through `admit`. The steps
are those of docs/proof.md: `derive` is step 1, a testbed takes step 2, and obligations.py the rest.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, get_args

from patchwarden.errors import Halted, NoTestsHere, Skipped
from patchwarden.host.text import to_text
from patchwarden.languages.names import named_among
from patchwarden.languages.roles import base_with, derive, part_of
from patchwarden.project import Project
from patchwarden.records.base import Record
from patchwarden.records.exam import Marks
from patchwarden.records.finding import Finding, Refusal, errors
from patchwarden.records.incident import Incident
from patchwarden.records.patch import AllowedPatch, Candidate, Role, VerifiedPatch
from patchwarden.runs.context import RunContext
from patchwarden.sandbox.joint_runner import joined
from patchwarden.sandbox.suite_runner import Part
from patchwarden.verifier.checks.exam import Exam, Unusable, validate_exam
from patchwarden.verifier.checks.examiner import run_exam
from patchwarden.verifier.checks.flaky import OWN_LIMITS, may_be_our_load
from patchwarden.verifier.checks.minimum_grade import shortfall
from patchwarden.verifier.checks.new_names import NewNames
from patchwarden.verifier.checks.not_tested import not_tested
from patchwarden.verifier.checks.regression import RULE as REGRESSION
from patchwarden.verifier.checks.whole_suite import RULE as WHOLE
from patchwarden.verifier.dependencies.outcome import Installation
from patchwarden.verifier.goals import Goal
from patchwarden.verifier.obligations import prove
from patchwarden.verifier.rules.leniency import STRICT, Leniency
from patchwarden.verifier.rules.table import judge, set_aside
from patchwarden.verifier.symptoms import Symptoms
from patchwarden.verifier.verification import PatchRefused, open_verification

if TYPE_CHECKING:
    from patchwarden.verifier.testbeds import Suite, Testbeds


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
    _failed: set[str] = field(default_factory=set, init=False)
    """The files whose tests an earlier attempt broke."""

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

    def prove(
        self, allowed: AllowedPatch, goal: Goal, is_attempt: bool = False
    ) -> VerifiedPatch | Refusal:
        """Run an admitted patch, in containers with no network.

        An attempt is often refused and tried again, so its likeliest failures are looked for first.
        """
        parts = part_of(self.project.repository, allowed.candidate, *get_args(Role))
        changes = [(change.path, change.role) for change in parts]
        changes += [(test.file, "test") for test in goal.failing]
        # A failing test that names no file may lie anywhere.
        is_everywhere = not all(test.file for test in goal.failing)
        try:
            verdict = self.testbeds.with_suite(
                None if is_everywhere else changes,
                lambda suite: self._prove_on(suite, allowed, goal, is_attempt),
            )
        except NoTestsHere as error:
            raise error if goal.leniency is STRICT else Skipped(error.message) from None
        self._record("refusal" if isinstance(verdict, Refusal) else "proof", verdict)
        return verdict

    def _prove_on(
        self,
        suite: "Suite",
        allowed: AllowedPatch,
        goal: Goal,
        is_attempt: bool,
        calm: bool = False,
    ) -> VerifiedPatch | Refusal:
        installed = self._installed.get(allowed.candidate.tree, Installation())
        parts = self._parts(suite, allowed)
        scope, failed = self.testbeds.run.scope, self._failed if is_attempt else None
        with open_verification(
            self.project, allowed, parts, suite.baseline, scope, installed.manifests, calm
        ) as under_way:
            under_way.findings.extend([*suite.findings, *([OWN_LIMITS] if calm else ())])
            try:
                return prove(under_way, goal, self.testbeds, suite.left_out, failed)
            except PatchRefused as error:
                refused = installed.explain(error.findings)
                findings = (*refused, *allowed.findings, *under_way.findings)
        # If the base's own suite cannot run, that is the news, and the patch is not to blame.
        suite.baseline.result()
        if not calm and may_be_our_load(refused):
            scope.report("A test ran out of its own time; proving again, one run at a time")
            return self._prove_on(suite, allowed, goal, is_attempt, calm=True)
        self._failed.update(f.path for f in refused if f.path and f.rule in (REGRESSION, WHOLE))
        return Refusal(stage="proof", findings=findings)

    def admit_exam(self, tree: str, issue: Incident, kind: str, marks: Marks) -> Exam | Unusable:
        """Take only the tests from an examiner's tree, under the same rules as any patch."""
        repository, base = self.project.repository, self.project.base
        if not (tests := part_of(repository, self.derive(tree), "test")):
            return Unusable("it wrote no test")
        allowed = self._read(self.derive(base_with(repository, base.tree, tests)))
        if isinstance(allowed, Refusal):
            first = errors(allowed.findings)[0]
            return Unusable(f"policy refuses its tests ({first.rule}). {first.message}")
        names = NewNames.of(repository, base.tree, tests, issue, kind)
        terms = (allowed.candidate, names, Symptoms.of(f"{issue.title}\n\n{issue.body}"), marks)
        return self.testbeds.with_suite(
            [(change.path, change.role) for change in tests],
            lambda suite: validate_exam(suite.runner, suite.baseline, *terms),
        )

    def cross_check(
        self, verified: VerifiedPatch, exam: Exam
    ) -> tuple[VerifiedPatch, tuple[Finding, ...]]:
        """Return the patch with its grade raised or with a warning, and hints for a retry."""
        run, named = self.testbeds.run, exam.marks.overturns
        run.scope.report("Running the examiner's tests")
        foreseen = sorted(named_among(verified.proof.overturned, named))
        if verified.proof.overturned:
            # With the ids too, since privacy may reword what a model wrote.
            run.log.append("foresight", {"named": [*named], "foreseen": [*foreseen]})
        return self.testbeds.with_suite(
            [(change.path, change.role) for change in exam.changes],
            lambda suite: run_exam(
                joined(self._parts(suite, verified.allowed)), verified, exam, foreseen
            ),
        )

    def _parts(self, suite: "Suite", allowed: AllowedPatch) -> list[Part]:
        """Return the suite's projects, each with the dependencies that the patch asks for."""
        runners = self._installed.get(allowed.candidate.tree, Installation()).runners
        return [
            Part(recipe, own.within(extent) if (own := runners.get(recipe.label)) else old)
            for (recipe, old), extent in zip(suite.parts, suite.extents, strict=True)
        ]

    def below_minimum(self, verified: VerifiedPatch) -> Finding | None:
        """Object to an examined patch whose final grade is lower than the settings demand."""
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
    def testbeds(self) -> "Testbeds":
        """Made on first use, so that a patch which the rules refuse needs no engine."""
        from patchwarden.verifier.testbeds import Testbeds

        assert self.run, "a container needs a run to answer for it"
        return Testbeds(self.run, self.project, self.base_may_be_broken, self.fresh_baseline)

    def _read_part(self, tree: str, leniency: Leniency) -> AllowedPatch | Refusal:
        repository, base, whole = self.project.repository, self.project.base, self.derive(tree)
        aside = set_aside(whole, repository, self.project.settings, leniency)
        if isinstance(aside, Refusal):
            return aside

        def read_without(paths: Collection[str]) -> AllowedPatch | Refusal | None:
            if not (rest := [change for change in whole.changes if change.path not in paths]):
                return None
            return self._read(self.derive(base_with(repository, base.tree, rest)), leniency, tree)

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
            installed = install(whole, *paths, lambda: self.testbeds)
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

    def _read(
        self, candidate: Candidate, leniency: Leniency = STRICT, whole: str | None = None
    ) -> AllowedPatch | Refusal:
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
        return judge(candidate, repository, self.project.settings, leniency, whole)

    def _record(self, kind: str, data: Record | Mapping[str, str]) -> None:
        if self.run:
            self.run.log.append(kind, data)
