import pytest

from patchwarden.errors import InvalidInput
from patchwarden.proof.minimum_grade import require_reachable
from patchwarden.records.settings.proof import Probe, ProofSettings


@pytest.mark.parametrize(
    "settings",
    [
        ProofSettings(minimum_grade="probed"),
        ProofSettings(minimum_grade="cross-checked", examiner=False),
    ],
)
def test_a_grade_that_cannot_be_reached_is_refused_before_a_model_is_paid(settings):
    with pytest.raises(InvalidInput, match="minimum_grade"):
        require_reachable(settings, [])
    require_reachable(settings, [Probe(name="p", command=("true",))])
