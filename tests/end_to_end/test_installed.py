import json
import subprocess
import sys

import pytest

from tests.support.repos import ROOT, git
from tests.support.tools import require

pytestmark = [pytest.mark.engine, pytest.mark.slow]


def test_the_demo_works_when_installed_from_a_wheel_or_from_git(tmp_path):
    def uv(*arguments):
        subprocess.run([require("uv"), "--quiet", *arguments], cwd=tmp_path, check=True)

    uv("build", "--wheel", "--out-dir", "dist", ROOT)
    (wheel,) = (tmp_path / "dist").glob("*.whl")
    uv("venv", "--python", sys.executable, "venv")
    uv("pip", "install", "--python", "venv", "--requirement", ROOT / "requirements/runtime.txt")
    # One virtualenv serves both, since most of the time goes into compiling its libraries.
    for package in (wheel, f"patchwarden @ git+{ROOT.as_uri()}@{git(ROOT, 'rev-parse', 'HEAD')}"):
        uv("pip", "install", "--python", "venv", package)
        command = [tmp_path / "venv/bin/patchwarden", "demo", "success", "--json"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert json.loads(done.stdout)["grade"] == "cross-checked", done.stderr
        uv("pip", "uninstall", "--python", "venv", "patchwarden")
