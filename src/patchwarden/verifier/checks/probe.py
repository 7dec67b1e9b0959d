"""Black-box probes: the container gets the input, and only the controller knows the answer."""

from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass

from patchwarden.config.settings import Probe
from patchwarden.records.finding import Finding
from patchwarden.records.suite import CommandRun
from patchwarden.verifier.checks.completion import ENDINGS
from patchwarden.verifier.verification import PatchRefused, Verification, listed

RULE = "probe"


@dataclass(frozen=True)
class Probing:
    passing: tuple[str, ...] = ()
    decisive: bool = False
    """All pass, and at least one fails on the base: what the grade `probed` means."""


def start_probes(verification: Verification, tree: str) -> Future[Sequence[CommandRun]]:
    inputs = [probe.inputs for probe in _probes(verification)]
    return verification.start(lambda: verification.runner.execute(tree, inputs) if inputs else ())


def judge_probes(
    verification: Verification, on_base: Sequence[CommandRun], on_candidate: Sequence[CommandRun]
) -> Probing:
    passing, excused, refusals, flipped = [], [], [], False
    for probe, before, after in zip(_probes(verification), on_base, on_candidate, strict=True):
        passed_before, fault = not _fault(probe, before), _fault(probe, after)
        if not fault:
            passing.append(probe.name)
            flipped |= not passed_before
        elif passed_before or probe in verification.probes:
            refusals.append(
                Finding(
                    rule=RULE,
                    severity="error",
                    message=f'The probe "{probe.name}" fails: {fault}.',
                    remedy="Fix the behaviour in general, and not only for the reported input.",
                )
            )
        else:
            excused.append(probe.name)
    if refusals:
        raise PatchRefused(*refusals)
    if excused:
        _note(
            verification,
            f"Standing probes that fail with and without the patch: {listed(excused)}.",
        )
    elif verification.probes and not flipped:
        _note(verification, "Every probe passes on the base too, so none of them shows the fix.")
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


def _note(verification: Verification, message: str) -> None:
    verification.findings.append(Finding(rule=RULE, severity="note", message=message))
