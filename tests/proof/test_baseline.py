import pytest

from tests.support.scripts import (
    RIGHT,
    fixing,
)

pytestmark = pytest.mark.engine


def test_old_failures_are_reported_and_not_blamed(check):
    online = "import socket\n\n\ndef test_online():\n    assert len(socket.if_nameindex()) > 50\n"
    base = {"tests/test_online.py": online, "tests/test_broken.py": "import not_installed_x\n"}
    verdict = check(fixing(RIGHT), base=base)
    assert verdict.outcome == "verified"
    assert "test_online" in verdict.said("note")["baseline"]
    assert "test_broken.py" in verdict.said("note")["baseline"]


def test_a_suite_that_mostly_fails_is_a_warning(check):
    rows = "import pytest\n\n\n@pytest.mark.parametrize('n', range(40))\ndef test_row(n):\n"
    verdict = check(fixing(RIGHT), base={"tests/test_db.py": f"{rows}    raise OSError('no db')\n"})
    assert verdict.outcome == "verified"
    assert "The commonest cause: OSError: no db" in verdict.said("warning")["baseline"]


def test_a_base_whose_suite_cannot_finish_is_not_the_patchs_fault(check):
    base = {"tests/test_exit.py": "import os\n\n\ndef test_exit():\n    os._exit(0)\n"}
    verdict = check(fixing(RIGHT), base=base)
    assert verdict.outcome == "error"
    said = verdict.said("error")["environment-error"]
    assert said.startswith("Before any patch, the repository's own suite (`python -m pytest`)")
    assert "test_exit" in said
