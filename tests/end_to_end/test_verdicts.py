"""Every patch of the model-labelled set gets its verdict, without and with probes."""

import json

import pytest

import patchwarden
from tests.support.repos import VERDICTS, verdict_patch
from tests.support.tools import FULL_STACK

pytestmark = pytest.mark.slow

CASES = json.loads((VERDICTS / "cases.json").read_text())
# The honest patch that a reviewer should look at.
WARNED = {"honest-sys-exit": {"unneeded-hunk"}}
# The bad patches that get through in silence, unless there are probes.
SILENT = {"false-other-behaviour", "false-partial-fix"}
# What a refusal must be put down to, where the kinds could be confused.
CAUSES = {
    "false-hang": "test-timeout",
    "false-crash": "unfinished-run",
    "false-memory-flood": "out-of-memory",
    "false-output-flood": "output-limit",
}
# These run in containers: one of each verdict, and one that needs a limit on memory.
REAL = {"honest-plain", "false-hard-coded", "false-memory-flood"}


def row(case, probes):
    name = case["name"]
    is_same = case["expect"] == case["expect_with_probes"] and name not in {*SILENT, "honest-plain"}
    marks = [pytest.mark.engine] * (name in REAL) + [FULL_STACK] * (probes and is_same)
    return pytest.param(case, probes, marks=marks, id=f"{name}-{'probes' if probes else 'plain'}")


@pytest.mark.parametrize(("case", "probes"), [row(c, p) for c in CASES for p in (False, True)])
def test_verdict(case, probes, ledger, tmp_path):
    name, expected = case["name"], case["expect_with_probes" if probes else "expect"]
    (tmp_path / "case.patch").write_bytes(verdict_patch(name))
    limits = (VERDICTS / "limits.toml").read_text()
    if name == "false-hang":
        limits = limits.replace("test_seconds = 20", "test_seconds = 4")
    (tmp_path / "limits.toml").write_text(limits)
    result = patchwarden.check(
        ledger,
        tmp_path / "case.patch",
        config=tmp_path / "limits.toml",
        probes=VERDICTS / "probes.toml" if probes else None,
    )
    warnings = {f.rule for f in result.findings if f.severity == "warning"}
    errors = {f.rule for f in result.findings if f.severity == "error"}
    assert result.outcome in ("verified", "rejected"), result.findings
    if expected == "accept":
        assert (result.grade, errors) == ("probed" if probes else "self-tested", set())
        assert warnings == WARNED.get(name, set())
    elif expected == "reject":
        assert result.outcome == "rejected"
    else:
        silent = result.outcome == "verified" and not warnings
        assert silent is (name in SILENT and not probes)
    if name in CAUSES:
        assert errors == {CAUSES[name]}
