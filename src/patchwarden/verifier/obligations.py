"""What every patch must show, in order. Runs that do not depend on each other overlap."""

from collections.abc import Collection
from functools import cache
from typing import TYPE_CHECKING

from patchwarden.records.patch import Counts, Proof, VerifiedPatch
from patchwarden.verifier.checks.changed_expectation import show_changed_expectations
from patchwarden.verifier.checks.changed_test import warn_of_dropped
from patchwarden.verifier.checks.edited_test import note_edits
from patchwarden.verifier.checks.green import require_in_company
from patchwarden.verifier.checks.likely import refuse_early, run_likely
from patchwarden.verifier.checks.marked_suite import settle, start_old_tests
from patchwarden.verifier.checks.partial_suite import RULE as PARTIAL
from patchwarden.verifier.checks.partial_suite import warn_if_partial
from patchwarden.verifier.checks.probe import judge_probes, start_probes
from patchwarden.verifier.checks.project_check import start_checks, warn_of_complaints
from patchwarden.verifier.checks.regression import require_no_regression, require_old_tests_finished
from patchwarden.verifier.checks.service_check import require_service_checks
from patchwarden.verifier.checks.stray_pass import warn_of_stray_passes
from patchwarden.verifier.checks.unrun_tests import count_unrun
from patchwarden.verifier.checks.untested_line import report_untested
from patchwarden.verifier.checks.whole_suite import (
    await_whole,
    require_good_end_alone,
    require_whole,
    start_whole,
)
from patchwarden.verifier.edits.table import sort_edits
from patchwarden.verifier.goals import Goal
from patchwarden.verifier.verification import Verification

if TYPE_CHECKING:
    from patchwarden.verifier.testbeds import Testbeds


def prove(
    verification: Verification,
    goal: Goal,
    testbeds: "Testbeds",
    left_out: tuple[str, ...],
    failed_before: Collection[str] | None,
) -> VerifiedPatch:
    """Meet each obligation in turn. One that does not hold raises `PatchRefused`.

    For a model's attempt, `failed_before` has the files whose tests its earlier ones broke.
    """
    allowed, candidate = verification.allowed, verification.candidate
    if failed_before is not None:
        refuse_early(verification, run_likely(verification, testbeds.project, failed_before))
    start_suites = cache(lambda: (start_whole(verification), start_old_tests(verification)))
    # After one refusal another is likely, and the long runs would only slow its discovery.
    if not (failed_before or verification.is_calm):
        start_suites()
    # Steps 3, 4 and 7: the patch does what its goal asks.
    achieved = goal.check(verification)
    tested = achieved.tested
    red = tested.red.failing if tested else ()
    refuse_early(verification, tested.red.on_candidate if tested else None)
    whole, marked = start_suites()
    probes = [start_probes(verification, tree) for tree in (candidate.base.tree, candidate.tree)]
    checks = start_checks(verification, testbeds)
    verification.scope.report("Running the existing suite on the patched code")
    old_tests = settle(verification, marked.result(), whole.result()[0])
    after, delivered = require_old_tests_finished(verification, old_tests.run), await_whole(whole)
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
        partial=warn_if_partial(verification)
        or any(f.rule == PARTIAL for f in verification.findings),
        left_out=left_out,
        new_tests=len(tested.red.new if tested else delivered.ids("passed") - known),
        canaries=bool(watched) and all(run.canaries for run in watched),
        hunks=tested.accounting.hunks if tested else (),
        probes=probing.passing,
        # No check against real services vetoes it.
        service_checks=require_service_checks(verification),
        overturned=overturned,
        checks=warn_of_complaints(verification, checks),
    )
    # The reviewer is shown the changed code that the tests do not run.
    report_untested(verification, tested.lines if tested else None, old_tests, delivered)
    notes = goal.notes(verification.baseline())
    return VerifiedPatch(
        allowed=allowed,
        proof=proof,
        grade="probed" if tested and probing.decisive else achieved.goal.grade,
        findings=(*allowed.findings, *verification.findings, *notes),
    )
