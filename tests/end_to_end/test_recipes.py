"""Upstream fixes of real bugs verify with no configuration. benchmarks/recipes.py runs them all."""

import subprocess
import sys

import pytest

import patchwarden
from tests.support.repos import ROOT
from tests.support.tools import FULL_STACK

pytestmark = [pytest.mark.engine, pytest.mark.slow]

BENCHMARKS = ROOT / "benchmarks"


@FULL_STACK
@pytest.mark.parametrize("name", ["pathspec-match-file-none", "minimist-constructor-pollution"])
def test_the_upstream_fix_verifies(name, tmp_path):
    bugs = BENCHMARKS / "bugs"
    subprocess.run([sys.executable, bugs / "materialize.py", bugs / name, tmp_path], check=True)
    result = patchwarden.check(tmp_path / "repo", tmp_path / "fix.patch")
    assert result.outcome == "verified", result.findings


@FULL_STACK
def test_the_benchmark_prints_a_row_for_a_recipe():
    command = [sys.executable, BENCHMARKS / "recipes.py", "url-join-no-parts"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "| url-join-no-parts | verified | verified | 1/1 |" in done.stdout
