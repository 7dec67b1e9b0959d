import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from patchwarden.cli.main import main
from patchwarden.sandbox.forwarded import forwarded
from tests.support.act import isolated, warm
from tests.support.github import published
from tests.support.repos import ROOT
from tests.support.tools import require


@pytest.mark.engine
@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_the_real_action_and_workflow_under_act(ledger_world, tmp_path, cache):
    require("act")
    require("unshare")
    published.load(published.OPENAPI)
    published.load(published.EXAMPLES)
    assert main(["prepare", "--repo", str(ledger_world.workspace)]) == 0
    (tmp_path / "install").mkdir()
    variables = warm(tmp_path / "install")
    variables |= {name: os.environ[name] for name in forwarded(os.environ).env.keys() & os.environ}
    variables |= {"PATCHWARDEN_CACHE": str(cache), "PATCHWARDEN_PULL": "never"}
    env = {k: v for k, v in os.environ.items() if not k.startswith("PYTEST_")}
    scenarios = Path(__file__).with_name("under_act.py")
    command = isolated(sys.executable, "-m", "pytest", scenarios, f"--basetemp={tmp_path}/act")
    done = subprocess.run(command, cwd=ROOT, env=env | {"ACT_VARIABLES": json.dumps(variables)})
    assert done.returncode == 0
