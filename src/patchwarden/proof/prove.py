"""The proof: its obligations in order. Runs that do not depend on each other overlap."""

from patchwarden.proof import green
from patchwarden.proof.baseline import old_failures
from patchwarden.proof.hunks import source_hunks
from patchwarden.proof.import_only import telling_failures
from patchwarden.proof.no_fix import require_fix, warn_of_mere_upkeep
from patchwarden.proof.partial_suite import warn_if_partial
from patchwarden.proof.probe import judge_probes, start_probes
from patchwarden.proof.red import prove_red, take_given
from patchwarden.proof.regression import require_no_regression, start_suite
from patchwarden.proof.service_check import require_service_checks
from patchwarden.proof.stray_pass import warn_of_stray_passes
from patchwarden.proof.trial import Grounds, Refused, Trial, open_trial
from patchwarden.proof.unneeded_hunk import account_for
from patchwarden.proof.unrun_tests import tell_of_unrun
from patchwarden.proof.whole_suite import require_whole, start_whole
from patchwarden.records.finding import Refusal
from patchwarden.records.patch import AllowedPatch
from patchwarden.records.proof import Counts, Proof, VerifiedPatch


def prove(grounds: Grounds, allowed: AllowedPatch) -> VerifiedPatch | Refusal:
    with open_trial(grounds, allowed) as trial:
        try:
            return _prove(trial)
        except Refused as refusal:
            refused = refusal.findings
    # If the base's own suite cannot run, that is the news, and the patch is not to blame.
    grounds.baseline()
    return Refusal(stage="proof", findings=(*refused, *allowed.findings, *trial.findings))


def _prove(trial: Trial) -> VerifiedPatch:
    grounds, candidate = trial.grounds, trial.candidate
    # 1. The patch was derived by Git (records/derive.py). Every run below also meets 6.
    hunks = source_hunks(grounds.repository, candidate, grounds.check_time)
    require_fix(hunks)
    suite, whole = start_suite(trial), start_whole(trial)
    # 2 and 3. A test fails without the fix, and it is not one of the baseline's old failures.
    grounds.report("Running the new tests without and with the fix")
    red = take_given(trial) if grounds.failing else prove_red(trial)
    # 4. It passes with the fix.
    green.require_passing(trial, red)
    repeats = green.start_repeats(trial, red)
    probes = [start_probes(trial, tree) for tree in (candidate.base.tree, candidate.tree)]
    # 7. While the suite runs: each hunk is accounted for.
    warn_of_mere_upkeep(trial, hunks)
    accounting = account_for(trial, red, hunks)
    alone = green.require_repeats(trial, red, repeats)
    # 5. Nothing else broke: in the base's own tests, and in the tree as it is delivered.
    grounds.report("Running the existing suite on the patched code")
    after = require_no_regression(trial, suite)
    delivered = require_whole(trial, red, whole, alone)
    warn_of_stray_passes(trial, red, after)
    probing = judge_probes(trial, probes[0].result(), probes[1].result())
    proof = Proof(
        environment=trial.bench.environment,
        red=telling_failures(trial, red, accounting.runs),
        green_runs=grounds.settings.proof.repeats,
        before=Counts.of(grounds.baseline()),
        after=Counts.of(after),
        unrun=tell_of_unrun(trial, delivered),
        partial=warn_if_partial(trial),
        new_tests=len(red.new),
        canaries=after.canaries and red.on_candidate.canaries,
        hunks=accounting.hunks,
        probes=probing.passing,
        service_checks=require_service_checks(trial),
    )
    notes = [] if grounds.failing else old_failures(grounds.baseline())
    return VerifiedPatch(
        allowed=trial.allowed,
        proof=proof,
        grade="probed" if probing.decisive else "self-tested",
        findings=(*trial.allowed.findings, *trial.findings, *notes),
    )
