import pytest

from tests.support.scripts import BREAKING, RIGHT, fixing

WORKFLOW = {".github/workflows/ci.yml": "on: push\n"}


def test_a_change_to_ci_alone_is_skipped(check):
    verdict = check(WORKFLOW | {"CODEOWNERS": "* @someone\n"}, kind="auto")
    assert (verdict.outcome, verdict.result.exit_code) == ("skipped", 0)
    assert all(name in verdict.said("warning")["not-tested"] for name in ("ci.yml", "CODEOWNERS"))


def test_the_rest_of_a_change_is_proved(check):
    files = fixing(RIGHT) | WORKFLOW | {"docs/shot.png": b"\x89PNG\0"}
    verdict = check(files, kind="auto")
    assert (verdict.grade, set(verdict.said("warning"))) == ("self-tested", {"not-tested"})


def test_the_runner_keeps_the_settings_of_the_base(check):
    deselects = {"pytest.ini": "[pytest]\naddopts = -k 'not tenths'\n"}
    verdict = check(fixing(BREAKING) | deselects, kind="auto")
    assert "tenths" in verdict.said("error")["regression"]


@pytest.mark.parametrize(
    ("declared", "warned"),
    [
        ('requires-python = ">=3.11"\ndependencies = ["yarl"]', set()),
        ('requires-python = ">=3.9"', {"newer-python", "undeclared-import"}),
    ],
)
def test_code_is_held_to_the_manifest_that_would_be_merged(check, declared, warned):
    steers = "[tool.pytest.ini_options]\naddopts = '-x'\n"
    files = {
        "ledger/pyproject.toml": f"[project]\n{declared}\n{steers}",
        "ledger/links.py": "import tomllib\n\nimport yarl\n",
    }
    said = check(fixing(RIGHT) | files, kind="auto").said("warning")
    assert "ledger/pyproject.toml" in said["not-tested"]
    assert said.keys() & {"newer-python", "undeclared-import"} == warned


def test_a_file_that_is_set_aside_is_still_read_for_secrets_and_hidden_text(check, tmp_path):
    token = "gh" + "p_" + "FAKE" * 9
    verdict = check({".github/workflows/ci.yml": f"env: {token}\n"}, kind="auto")
    assert (verdict.outcome, set(verdict.said("error"))) == ("rejected", {"secret"})


def test_only_a_size_that_was_configured_binds_a_person(check):
    files = {f"docs/{number}.md": "Text.\n" for number in range(60)}
    assert check(files, kind="auto").grade == "docs-only"


def test_a_configured_size_binds_everyone(check):
    files = {f"docs/{number}.md": "Text.\n" for number in range(3)}
    assert "patch-size" in check(files, config="[limits]\npatch_files = 2\n", kind="auto").said(
        "error"
    )
