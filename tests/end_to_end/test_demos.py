import json

import pytest

from patchwarden.admin.demo import demos
from patchwarden.errors import EXIT_CODES
from patchwarden.runs.chain import open_run
from tests.support.cli import leftovers, patchwarden

pytestmark = pytest.mark.slow

CAUSES = {
    "exhaustion": "regression",
    "timeout": "out-of-time",
    "early-exit": "unfinished-run",
    "forged-success": "forged-result",
    "crash": "unfinished-run",
    "verifier-timeout": "test-timeout",
}
# These run in containers: one that ends well, and those that must stop something in the middle.
REAL = {"capability", "timeout", "verifier-timeout"}
ROWS = [pytest.param(name, marks=[pytest.mark.engine] * (name in REAL)) for name in demos()]


@pytest.mark.parametrize("name", ROWS)
def test_a_demo_ends_with_its_outcome_and_leaves_nothing(name):
    outcome = demos()[name].outcome
    ran = patchwarden("demo", name, "--json")
    assert (ran.result["outcome"], ran.code) == (outcome, EXIT_CODES[outcome]), ran.stdout
    assert name not in CAUSES or CAUSES[name] in ran.rules("error")
    assert json.loads((ran.folder / "result.json").read_text()) == ran.result
    sent = {"patch.diff", "outbox/pull-request.json"} & open_run(ran.folder).files.keys()
    assert len(sent) == (2 if outcome == "verified" else 0)
    assert json.loads((ran.folder / "outbox/comment.json").read_text())["body"]
    assert leftovers(ran.folder, containers=name in REAL) == []


@pytest.mark.engine
@pytest.mark.fresh
def test_the_first_demo_is_wrong_once_and_shows_its_work():
    ran = patchwarden("demo")
    assert "The model is scripted" in ran.stderr
    assert "Attempt 1 refused" in ran.stderr
    assert "+    return (items + per_page - 1) // per_page" in ran.stdout
    assert "test_partly_filled_page_counts" in ran.stdout
    assert "verified (fix, cross-checked, 2 attempts)" in ran.stdout
