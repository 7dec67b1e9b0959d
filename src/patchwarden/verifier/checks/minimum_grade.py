"""The configuration may demand more than a patch's own tests."""

from collections.abc import Sequence
from typing import get_args

from patchwarden.config.settings import Probe, ProofSettings
from patchwarden.errors import InvalidInput
from patchwarden.records.finding import Finding
from patchwarden.records.patch import Grade, VerifiedPatch

RULE = "minimum-grade"

_GRADES = get_args(Grade)


def require_reachable(proof: ProofSettings, probes: Sequence[Probe]) -> None:
    """Refuse settings under which no patch could be verified, before a model is paid."""
    best = "probed" if probes else "cross-checked" if proof.examiner else "self-tested"
    if _GRADES.index(best) < _GRADES.index(proof.minimum_grade):
        raise InvalidInput(
            f"proof.minimum_grade is {proof.minimum_grade}, but at best {best} can be had.",
            "Add probes, switch the examiner on, or lower the grade.",
        )


def shortfall(verified: VerifiedPatch, minimum: Grade) -> Finding | None:
    """Return the error for a patch whose grade is too low. Only a fix or a feature can be."""
    if not verified.proof.red or _GRADES.index(verified.grade) >= _GRADES.index(minimum):
        return None
    return Finding(
        rule=RULE,
        severity="error",
        message=f"The patch is {verified.grade}, and the configuration demands {minimum}.",
        remedy="Add a probe that shows the bug, or lower proof.minimum_grade.",
    )
