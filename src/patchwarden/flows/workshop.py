"""Getting ready to prove patches, on the side, and putting a tree through policy and proof."""

from concurrent.futures import Future
from dataclasses import dataclass, replace

from patchwarden.environment.bench import ContainerBench
from patchwarden.environment.images import base_image
from patchwarden.environment.install import warnings_of
from patchwarden.environment.plan import plan
from patchwarden.environment.prepare import prepare
from patchwarden.errors import Halted
from patchwarden.flows.privacy import copied_evidence
from patchwarden.flows.project import Project
from patchwarden.flows.retention import BASELINES, is_due
from patchwarden.flows.session import Session
from patchwarden.host.engine import Engine
from patchwarden.languages.recipe import Recipe
from patchwarden.policy.judge import judge
from patchwarden.proof.baseline import require_usable, run_baseline
from patchwarden.proof.prove import prove
from patchwarden.proof.trial import Grounds
from patchwarden.records.derive import derive
from patchwarden.records.finding import Finding, Refusal
from patchwarden.records.patch import AllowedPatch, Candidate
from patchwarden.records.proof import Counts, RedTest, VerifiedPatch
from patchwarden.records.suite import Bench, SuiteRun


@dataclass(frozen=True)
class Workshop:
    session: Session
    project: Project
    recipe: Recipe
    bench: Future[Bench]
    baseline: Future[SuiteRun]
    failing: tuple[RedTest, ...] = ()
    """For a failing-CI incident, the red."""

    def grounds(self) -> Grounds:
        """Wait for the environment, though not for the baseline."""
        return Grounds(
            repository=self.project.repository,
            bench=self.bench.result(),
            settings=self.project.settings,
            baseline=self.baseline.result,
            probes=self.project.configuration.probes,
            failing=self.failing,
            report=self.session.scope.report,
            check_time=self.session.scope.deadline.check,
        )

    def with_failing(self, failing: tuple[RedTest, ...]) -> "Workshop":
        return replace(self, failing=failing)

    def prove(self, allowed: AllowedPatch) -> VerifiedPatch | Refusal:
        verdict = prove(self.grounds(), allowed)
        self.session.log.append("refusal" if isinstance(verdict, Refusal) else "proof", verdict)
        return verdict


def open_workshop(
    session: Session, project: Project, *, may_be_broken: bool = False, fresh: bool = False
) -> Workshop:
    """Fail now on what can be known now; then prepare and run the baseline in the background.

    `may_be_broken` accepts a base on which no test loads. `fresh` ignores a cached baseline.
    """
    scope, settings = session.scope, project.settings
    repository, base = project.repository, project.base
    recipe = plan(repository, base, settings)
    engine = Engine.connect()
    base_image(engine, recipe, pull=True, deadline=scope.deadline)
    session.findings += [
        Finding(rule="environment", severity="note", message=n) for n in recipe.notes
    ]

    def make_bench() -> Bench:
        environment = prepare(scope, engine, repository, base, recipe, settings)
        session.log.append("environment", environment)
        session.findings.extend(
            Finding(rule="environment", severity="warning", message=message)
            for message in warnings_of(engine, environment.image)
        )
        return ContainerBench(scope, engine, repository, base, recipe, environment, settings)

    def take_baseline() -> SuiteRun:
        folder = None if fresh else scope.cache / BASELINES
        run = run_baseline(bench.result(), base, settings, folder)
        counts = Counts.of(run)
        session.log.append("baseline", counts)
        scope.report(f"Baseline: {counts.passed} pass, {counts.failed} fail, {counts.skipped} skip")
        if is_due(scope.cache, "purge-images"):
            session.spawn(lambda: engine.purge_images(settings.limits.retention_days))
        return run if may_be_broken else require_usable(run)

    bench = session.spawn(make_bench)
    return Workshop(session, project, recipe, bench, session.spawn(take_baseline))


def derive_candidate(session: Session, project: Project, tree: str) -> Candidate:
    candidate = derive(project.repository, project.base, tree, project.settings.layout)
    if name := session.scope.secrets.found_in(candidate.diff):
        raise Halted(
            f"The patch holds the value of {name}. Nothing was kept or sent.",
            "If that is a secret, replace it and find out how it got there. If not, unset it.",
        )
    return candidate


def apply_policy(
    session: Session, project: Project, candidate: Candidate
) -> AllowedPatch | Refusal:
    session.log.append("candidate", candidate)
    verdict = copied_evidence(session, project, candidate) or judge(
        candidate, project.repository, project.settings
    )
    session.log.append("refusal" if isinstance(verdict, Refusal) else "policy", verdict)
    if isinstance(verdict, AllowedPatch):
        # A diff that policy refuses is not kept: it may show a credential, or a hidden file.
        text = candidate.diff.decode(errors="replace")
        session.log.append("diff", {"tree": candidate.tree, "text": text})
    return verdict
