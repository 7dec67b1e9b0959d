"""A failing-CI incident, where the failing tests are the red."""

import pytest

from patchwarden.config.load import overrides
from patchwarden.fixing.flow import fix
from patchwarden.issues.evidence import attach
from patchwarden.records.incident import Incident
from patchwarden.runs.context import Options
from tests.support.repos import commit
from tests.support.scripts import RIGHT, money_with, parse_test, scripted, writing


def fix_ci(repo, tmp_path, log, **more):
    def intake(project, secrets):
        incident = Incident(kind="ci", title="CI fails")
        return attach(incident, [("job.log", log.encode())], project.settings, secrets)

    model = scripted(tmp_path, fixer=[writing({"ledger/money.py": money_with(RIGHT)})])
    options = Options(repo, overrides=overrides(model=model, max_attempts=1), handle_signals=False)
    return fix(options, intake, **more)


@pytest.mark.parametrize(
    ("base", "log"),
    [
        ({"tests/test_ci.py": parse_test(("-0.50", -50))}, "FAILED tests/test_ci.py::test_row_0"),
        (
            {"ledger/money.py": "broken("},
            "ImportError while loading conftest 'tests/conftest.py'.",
        ),
    ],
    ids=["a failing test", "nothing loads"],
)
def test_the_failures_that_the_log_names_need_no_new_test(ledger, tmp_path, base, log):
    if "ledger/money.py" in base:
        base = base | {"tests/test_text.py": None, "tests/test_book.py": None}
    result = fix_ci(commit(ledger, base), tmp_path, log)
    assert result.outcome == "verified", result.findings


def test_if_nothing_reproduces_no_model_is_called(ledger, tmp_path):
    commit(ledger, {"tests/test_text.py": None, "tests/test_book.py": None})
    result = fix_ci(ledger, tmp_path, "FAILED tests/test_money.py::test_format")
    assert (result.outcome, result.usage.requests) == ("declined", 0)


def test_failures_that_have_a_pull_request_are_skipped(ledger, tmp_path):
    result = fix_ci(ledger, tmp_path, "failed", already_proposed=lambda incident: True)
    assert (result.outcome, result.usage.requests) == ("skipped", 0)
