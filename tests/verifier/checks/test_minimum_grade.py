import pytest

from patchwarden.config.settings import Probe, ProofSettings
from patchwarden.errors import InvalidInput
from patchwarden.verifier.checks.minimum_grade import require_reachable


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
