"""Black-box probes: the container gets the input, and only the controller knows the answer."""

from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass

from patchwarden.config.settings import Probe
from patchwarden.records.suite import CommandRun
from patchwarden.verifier.checks.completion import ENDINGS
from patchwarden.verifier.verification import PatchRefused, Verification, error, listed

RULE = "probe"


@dataclass(frozen=True)
class Probing:
    """What the probes showed of a patch that none of them refuses."""

    passing: tuple[str, ...] = ()
    decisive: bool = False
    """All pass, and at least one fails on the base: what the grade `probed` means."""


def start_probes(verification: Verification, tree: str) -> Future[Sequence[CommandRun]]:
    """Start every probe on one tree. With no probes, no container starts."""
    inputs = [probe.inputs for probe in _probes(verification)]
    return verification.start(lambda: verification.runner.execute(tree, inputs) if inputs else ())


def judge_probes(
    verification: Verification, on_base: Sequence[CommandRun], on_candidate: Sequence[CommandRun]
) -> Probing:
    """Refuse if a probe fails, unless it is a standing one that fails on the base too."""
    passing, excused, refusals, flipped = [], [], [], False
    for probe, before, after in zip(_probes(verification), on_base, on_candidate, strict=True):
        passed_before, fault = not _fault(probe, before), _fault(probe, after)
        if not fault:
            passing.append(probe.name)
            flipped |= not passed_before
        elif passed_before or probe in verification.probes:
            remedy = "Fix the behaviour in general, and not only for the reported input."
            refusals.append(error(RULE, f'The probe "{probe.name}" fails: {fault}.', remedy))
        else:
            excused.append(probe.name)
    if refusals:
        raise PatchRefused(*refusals)
    if excused:
        message = f"Standing probes that fail with and without the patch: {listed(excused)}."
        verification.note(RULE, message)
    elif verification.probes and not flipped:
        message = "Every probe passes on the base too, so none of them shows the fix."
        verification.note(RULE, message)
    return Probing(tuple(passing), decisive=flipped and not excused)


def _probes(verification: Verification) -> tuple[Probe, ...]:
    return (*verification.probes, *verification.settings.probe)


def _fault(probe: Probe, run: CommandRun) -> str:
    """Say what is wrong, in words that hold neither the expectation nor the output."""
    if run.ending != "finished":
        return f"it {ENDINGS[run.ending][1]}"
    if run.exit_code != probe.exit_code:
        return "its exit code is not the expected one"
    if probe.stdout is not None and run.stdout != probe.stdout:
        return "its output is not the expected one"
    return ""
