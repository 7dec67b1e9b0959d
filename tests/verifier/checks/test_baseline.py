import json
import os
import time

import pytest

from tests.support.scripts import (
    BREAKING,
    RIGHT,
    fixing,
)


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


def cached_baseline(tmp_path, check, cache):
    assert check(fixing(RIGHT)).outcome == "verified"
    (tmp_path / "repo").rename(tmp_path / "first")
    (path,) = cache.glob("baselines/*.json")
    return path, json.loads(path.read_text())


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PATCHWARDEN_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def spoil(path, stored, status):
    for case in stored["cases"]:
        if case["id"].endswith("test_one_decimal_means_tenths"):
            case["status"] = status
    path.write_text(json.dumps(stored))


@pytest.mark.engine
def test_a_failure_that_does_not_come_back_excuses_nothing(tmp_path, check, cache):
    spoil(*cached_baseline(tmp_path, check, cache), "failed")
    said = check(fixing(BREAKING)).said("error")["regression"]
    assert "test_one_decimal_means_tenths passed before" in said


def test_a_baseline_of_two_days_ago_is_not_trusted(tmp_path, check, cache):
    path, stored = cached_baseline(tmp_path, check, cache)
    spoil(path, stored, "skipped")
    os.utime(path, (time.time() - 2 * 86400,) * 2)
    said = check(fixing(BREAKING)).said("error")["regression"]
    assert "test_one_decimal_means_tenths passed before" in said


def test_a_limit_that_the_base_breaks_is_not_hidden_by_the_cache(tmp_path, check, cache):
    cached_baseline(tmp_path, check, cache)
    verdict = check(fixing(RIGHT), config="[limits]\nreport_kb = 2\n")
    assert verdict.said("error")["environment-error"].startswith("Before any patch")
