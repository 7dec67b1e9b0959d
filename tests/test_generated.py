import json
import subprocess
import sys

import pytest

from tests.support.repos import ROOT


def test_schemas_and_reference_pages_match_the_code():
    command = [sys.executable, ROOT / "scripts/generate", "--check"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("path", sorted(ROOT.glob("schemas/*.json")), ids=lambda path: path.name)
def test_every_schema_is_closed(path):
    schema = json.loads(path.read_text())
    objects = [part for part in (schema, *schema.get("$defs", {}).values()) if "properties" in part]
    assert objects
    assert all(part["additionalProperties"] is False for part in objects)
