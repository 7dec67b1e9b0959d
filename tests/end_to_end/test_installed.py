import json
import subprocess
import sys

import pytest

from tests.support.repos import ROOT, git
from tests.support.tools import require

pytestmark = [pytest.mark.engine, pytest.mark.slow]


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_works_when_installed_outside_the_checkout(source, tmp_path):
    def uv(*arguments):
        subprocess.run([require("uv"), "--quiet", *arguments], cwd=tmp_path, check=True)

    if source == "wheel":
        uv("build", "--wheel", "--out-dir", "dist", ROOT)
        (package,) = (tmp_path / "dist").glob("*.whl")
    else:
        package = f"patchwarden @ git+{ROOT.as_uri()}@{git(ROOT, 'rev-parse', 'HEAD')}"
    uv("venv", "--python", sys.executable, "venv")
    uv("pip", "install", "--python", "venv", "--requirement", ROOT / "requirements/runtime.txt")
    uv("pip", "install", "--python", "venv", package)
    command = [tmp_path / "venv/bin/patchwarden", "demo", "success", "--json"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert json.loads(done.stdout)["grade"] == "cross-checked", done.stderr
