"""What is taken from CI must not break a repository that works without it."""

import pytest

from patchwarden.admin.prepare import prepare
from patchwarden.errors import PreparationError
from patchwarden.runs.context import Options
from patchwarden.verifier import testbed
from tests.support.repos import commit
from tests.support.workflows import workflow

NEEDS_IT = "import os\ndef test_a():\n    assert os.environ['MODE'] == 'ci'\n"
BREAKS = "import os\nassert 'MODE' not in os.environ\ndef test_a():\n    pass\n"


def prepared(repo):
    result = prepare(Options(repo, handle_signals=False))
    assert result.outcome == "done", result.findings
    left_out = any("left out again" in finding.message for finding in result.findings)
    return result.details["baseline"]["passed"], left_out


@pytest.mark.parametrize(("test", "left_out"), [(NEEDS_IT, False), (BREAKS, True)])
def test_a_variable_stays_unless_the_suite_does_better_without(tmp_path, test, left_out):
    repo = commit(tmp_path / "repo", {"tests/test_a.py": test} | workflow("MODE=ci pytest"))
    assert [prepared(repo), prepared(repo)] == [(1, left_out)] * 2


@pytest.mark.parametrize("at_once", [True, False])
def test_an_image_that_cannot_be_had_or_prepared_is_done_without(tmp_path, monkeypatch, at_once):
    real = testbed.open_runner

    def fail():
        raise PreparationError("No such image.")

    def open_runner(run, project, recipe):
        if recipe.toolchain.preferred:
            return fail() if at_once else run.spawn(fail)
        return real(run, project, recipe)

    monkeypatch.setattr(testbed, "open_runner", open_runner)
    step = {"uses": "actions/setup-python@v5", "with": {"python-version": "3.13"}}
    repo = commit(tmp_path / "repo", {"tests/test_a.py": BREAKS} | workflow(step, "pytest"))
    assert prepared(repo) == (1, True)
