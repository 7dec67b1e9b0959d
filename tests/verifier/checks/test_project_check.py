"""The fast runner finds our own ruff and mypy. The tests with an engine install the project's."""

import json

import pytest

from tests.support.scripts import MONEY, RIGHT, fixing, money_with

RUFF = {"ruff.toml": '[lint]\nselect = ["F"]\n[format]\n'}
DOCSTRING = MONEY.partition("\n")[0] + "\n"


def with_imports(text, *names):
    return text.replace(DOCSTRING, DOCSTRING + "\n" + "".join(f"import {n}\n" for n in names)[:-1])


def clean():
    return {path: text.replace("'", '"') for path, text in fixing(RIGHT).items()}


def outcomes(verdict):
    return {each.name: each.outcome for each in verdict.proof.checks}


def own(script, name="own"):
    return f'[[check]]\nname = "{name}"\ncommand = {json.dumps(["sh", "-c", script])}\n'


def test_a_new_complaint_is_a_warning_and_the_patch_is_not_edited(check):
    files = fixing(RIGHT) | {"ledger/money.py": with_imports(money_with(RIGHT), "os")}
    verdict = check(files, base=RUFF)
    assert verdict.outcome == "verified"
    said = verdict.said("warning")["project-check"]
    assert "ledger/money.py:3: [F401] `os` imported but unused" in said
    assert "tests/test_negative.py: It would reformat this file." in said
    assert outcomes(verdict) == {"ruff": "complained", "ruff-format": "complained"}
    assert "+import os" in verdict.read("patch.diff")


def test_an_old_complaint_is_not_blamed(check):
    old = RUFF | {"ledger/money.py": with_imports(MONEY, "os") + "x=1\n"}
    moved = "# A new first line.\n" + with_imports(money_with(RIGHT), "os") + "x=1\n"
    verdict = check(clean() | {"ledger/money.py": moved}, base=old)
    assert "project-check" not in verdict.said("warning")
    assert outcomes(verdict) == {"ruff": "nothing-new", "ruff-format": "nothing-new"}


@pytest.mark.slow
def test_a_type_error_is_found_in_a_file_that_the_patch_does_not_touch(check):
    base = {
        "mypy.ini": "[mypy]\nfiles = ledger\n",
        "ledger/unit.py": "CENTS = 100\n",
        "ledger/user.py": "from ledger.unit import CENTS\n\nSIZE: int = CENTS\n",
    }
    verdict = check({"ledger/unit.py": "CENTS = 100.0\n"}, base=base, kind="refactor")
    assert "ledger/user.py:3: error: Incompatible types" in verdict.said("warning")["project-check"]


def test_a_tool_that_is_missing_or_crashes_rejects_nothing(check):
    config = own("no-such-tool", "missing") + own("kill -9 $$", "killed") + own("exit 1", "broken")
    verdict = check(clean(), base={"ruff.toml": "not toml"}, config=config + own("true"))
    assert (verdict.outcome, verdict.said("warning")) == ("verified", {})
    not_run = dict.fromkeys(("ruff", "missing", "killed", "broken"), "not-run")
    assert outcomes(verdict) == not_run | {"own": "passed"}
    body = verdict.read("outbox/pull-request.json")
    assert "The project's checks that passed: `own`." in body
    assert "`missing` (it is not installed)" in body


@pytest.mark.slow
def test_a_tool_that_hangs_rejects_nothing(check):
    verdict = check(clean(), config="[limits]\nbudget_seconds = 48\n" + own("sleep 600"))
    assert verdict.outcome == "verified"
    assert verdict.proof.checks[0].reason == "it ran out of time"


def test_a_check_that_names_no_file_is_blamed_if_the_base_passes(check):
    verdict = check(clean(), config=own("! grep -h startswith ledger/money.py"))
    assert "It fails only with the patch" in verdict.said("warning")["project-check"]


def test_code_that_was_written_for_another_version_of_a_hook_is_not_blamed(check):
    hooks = "repos: [{{repo: a, rev: v0.{}.0, hooks: [{{id: ruff-format}}]}}]".format
    name = ".pre-commit-config.yaml"
    verdict = check(fixing(RIGHT) | {name: hooks(7)}, base={name: hooks(6)}, kind="auto")
    assert [each.reason for each in verdict.proof.checks] == ["the patch changes the hooks"]


def test_a_check_of_other_files_is_not_run(check):
    assert check(clean(), config=own("exit 1") + 'files = ["*.c"]\n').proof.checks == ()


@pytest.mark.engine
def test_a_hooks_version_is_installed_where_the_tests_do_not_see_it(check):
    hook = "  - {{repo: a, rev: {}, hooks: [{{id: {}}}]}}\n".format
    base = {
        ".pre-commit-config.yaml": "repos:\n" + hook("v0.6.9", "ruff") + hook("0.0.0.1", "black")
    }
    versions = own("/opt/patchwarden/checks/*/bin/ruff --version | grep 0.6.9") + 'setup = [":"]\n'
    test = "import os\nimport sys\n\n\ndef test_apart():\n"
    test += "    assert not os.path.exists('/opt/patchwarden/checks')\n"
    verdict = check({"tests/test_apart.py": test}, base=base, config=versions, kind="refactor")
    assert verdict.outcome == "verified"
    assert outcomes(verdict) == {"ruff": "complained", "black": "not-run", "own": "passed"}
