"""A user's install only strips the TypeScript worker's types, so they are checked here."""

import shutil
import subprocess

import pytest

from tests.support.repos import ROOT
from tests.support.tools import require


@pytest.mark.slow
def test_the_typescript_worker_passes_a_strict_type_check(tmp_path):
    copy = shutil.copytree(ROOT / "src/patchwarden/worker/typescript", tmp_path / "worker")
    subprocess.run([require("npm"), "ci", "--ignore-scripts", "--no-audit"], cwd=copy, check=True)
    tsc = [require("node"), "node_modules/typescript/bin/tsc", "--noEmit"]
    checked = subprocess.run(tsc, cwd=copy, capture_output=True, text=True)
    assert (checked.returncode, checked.stdout) == (0, "")
