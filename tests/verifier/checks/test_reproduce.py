from types import SimpleNamespace

import pytest

from patchwarden.errors import Unprovable
from patchwarden.records.suite import CaseResult, SuiteRun
from patchwarden.verifier.checks.red import reproduce


@pytest.mark.parametrize(("ending", "said"), [("timed_out", "of time"), ("unfinished", "crashed")])
def test_a_rerun_that_does_not_finish_is_said_to(ending, said):
    case = CaseResult(id="a", file="a.py", group="a", status="failed")
    baseline = SuiteRun(ending="finished", cases=(case,))
    runner = SimpleNamespace(test=lambda tree, selections: [SuiteRun(ending=ending)])
    with pytest.raises(Unprovable, match=said):
        reproduce(runner, SimpleNamespace(tree=""), baseline, None, 2)
