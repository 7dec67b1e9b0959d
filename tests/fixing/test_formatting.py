"""The fast runner finds our own ruff. The tests with an engine install the project's tools."""

import json
from pathlib import Path

import pytest

import patchwarden
from tests.support.projects import FIXED, GO_MODULE, SAMPLES, go_tests
from tests.support.repos import VERDICTS, commit, git
from tests.support.scripts import MONEY, RIGHT, fixing, money_with, scripted, writing
from tests.support.tools import FULL_STACK

RUFF = {"ruff.toml": '[lint]\nselect = ["F"]\n[format]\n'}
IMPORT = "from ledger import formats, text\n"
SLOPPY = RIGHT.replace('"', "'")


@pytest.fixture
def delivered(tmp_path):
    """Run the attempts, apply the patch that comes of them, and return the result and a reader."""

    def run(repo, *attempts, config=""):
        (tmp_path / "config.toml").write_text(f"[proof]\nexaminer = false\n{config}")
        model = scripted(tmp_path, fixer=[writing(files) for files in attempts])
        result = patchwarden.fix(
            repo, VERDICTS / "issue.md", model, config=tmp_path / "config.toml"
        )
        assert result.outcome == "verified", result.findings
        git(repo, "apply", str(Path(result.run, "patch.diff")))
        return result, lambda path: (repo / path).read_text()

    return run


def complaints(result):
    return "".join(each.message for each in result.findings if each.rule == "project-check")


def test_a_models_edits_are_formatted_and_fixed(delivered, ledger):
    commit(ledger, RUFF | {"ledger/other.py": "import os\nx=1\n"})
    money = money_with(SLOPPY).replace(IMPORT, f"import os\n{IMPORT}")
    result, read = delivered(ledger, fixing(SLOPPY) | {"ledger/money.py": money})
    assert (result.attempts, complaints(result)) == (1, "")
    assert read("ledger/money.py") == money_with(RIGHT)
    assert '"-12.34"' in read("tests/test_negative.py")
    assert read("ledger/other.py") == "import os\nx=1\n"


def test_untouched_code_is_not_reformatted(delivered, ledger):
    def untidy(text):
        return text.replace(IMPORT, f"import os\n{IMPORT}") + "x='1'\n"

    commit(ledger, RUFF | {"ledger/money.py": untidy(MONEY)})
    _, read = delivered(ledger, fixing(SLOPPY) | {"ledger/money.py": untidy(money_with(SLOPPY))})
    assert read("ledger/money.py") == untidy(money_with(RIGHT))


def test_an_old_fault_beside_one_edit_leaves_the_others_formatted(delivered, ledger):
    commit(ledger, RUFF | {"ledger/money.py": MONEY + "x='1'\n"})
    _, read = delivered(
        ledger, fixing(SLOPPY) | {"ledger/money.py": money_with(SLOPPY) + "x='1'\ny='2'\n"}
    )
    assert read("ledger/money.py") == money_with(RIGHT) + "x='1'\ny='2'\n"


@pytest.mark.parametrize("written", ["z g a b c d e f", "z a b c d e f aa", "z a b y c d e f"])
def test_half_of_a_fix_neither_loses_nor_doubles_a_line(delivered, ledger, written):
    def imports(names):
        return {"ledger/many.py": "".join(f"import {name}\n" for name in names.split())}

    commit(ledger, {"ruff.toml": '[lint]\nselect = ["I"]\n'} | imports("z a b c d e f"))
    _, read = delivered(ledger, fixing(RIGHT) | imports(written))
    assert sorted(read("ledger/many.py").split()[1::2]) == sorted(written.split())


@pytest.mark.parametrize("fix", ['echo "x = 1" >"$1"; exit 2', 'echo "(" >"$1"', "no-such-tool"])
def test_a_formatter_that_goes_wrong_changes_nothing(delivered, ledger, fix):
    words = json.dumps(["sh", "-c", fix, "sh", "{files}"])
    config = f'[[check]]\nname = "own"\ncommand = ["true"]\nfix = {words}\n'
    _, read = delivered(ledger, fixing(SLOPPY), config=config)
    assert read("ledger/money.py") == money_with(SLOPPY)


def test_what_policy_refuses_of_a_formatter_is_dropped(delivered, ledger):
    words = json.dumps(["sh", "-c", 'printf "# \\342\\200\\256\\n" >>"$1"', "sh", "{files}"])
    config = f'[[check]]\nname = "own"\ncommand = ["true"]\nfix = {words}\n'
    _, read = delivered(ledger, fixing(RIGHT), config=config)
    assert read("ledger/money.py") == money_with(RIGHT)


def test_a_new_complaint_earns_one_retry(delivered, ledger):
    commit(ledger, RUFF)
    result, read = delivered(ledger, fixing("    unused = len(whole)\n" + RIGHT), fixing(RIGHT))
    assert (result.attempts, complaints(result)) == (2, "")
    assert read("ledger/money.py") == money_with(RIGHT)


@pytest.mark.parametrize("retry", ["    unused = 1\n" + RIGHT, "    return 0\n"])
def test_a_complaint_that_survives_is_a_warning(delivered, ledger, retry):
    commit(ledger, RUFF)
    result, _ = delivered(ledger, fixing("    unused = len(whole)\n" + RIGHT), fixing(retry))
    assert result.attempts == 2
    assert "[F841]" in complaints(result)


@pytest.mark.engine
def test_javascript_is_formatted_and_linted(delivered, tmp_path):
    sample = SAMPLES["node:test-npm"]
    manifest = {
        "type": "module",
        "scripts": {"test": "node --test", "lint": "eslint lib && biome lint lib && prettier -c ."},
        "devDependencies": {"eslint": "^9", "prettier": "^3", "@biomejs/biome": "^2"},
    }
    settings = {
        "package.json": json.dumps(manifest),
        "package-lock.json": None,
        "eslint.config.js": "export default [{ rules: { 'no-debugger': 2, 'no-var': 2 } }];\n",
    }
    repo = commit(tmp_path / "repo", sample.files())
    commit(repo, settings)
    test = sample.file("new", {"a part": "assert.strictEqual(lib.pages(21, 10), 3)"})
    result, read = delivered(repo, sample.lib(FIXED, "debugger\n") | test)
    assert read("lib/pages.js").startswith("debugger;\n")
    assert 'from "node:assert"' in read("test/new.test.js")
    assert "lib/pages.js:1: Unexpected 'debugger' statement. [no-debugger]" in complaints(result)
    assert "[lint/suspicious/noDebugger]" in complaints(result)


@pytest.mark.engine
def test_go_is_formatted_and_vetted(delivered, tmp_path):
    repo = commit(tmp_path / "repo", GO_MODULE | {".golangci.yml": 'version: "2"\n'})
    fix = "package pager\n\nfunc Pages(n, size int) int {\n  n = n\n  return (n+size-1)/size\n}\n"
    test = go_tests('func TestPart(t *testing.T) { if Pages(21, 10) != 3 { t.Error("not 3") } }')
    result, read = delivered(repo, {"pages.go": fix, "new_test.go": test})
    assert "\treturn (n + size - 1) / size\n" in read("pages.go")
    assert "pages.go:4: self-assignment of n" in complaints(result)


@pytest.mark.engine
@FULL_STACK
def test_the_other_python_tools_format_and_complain(delivered, ledger):
    steps = ["isort --check .", "black --check .", "flake8 --select=F .", "pyright ledger"]
    job = {"steps": [{"run": step} for step in steps]}
    workflow = json.dumps({"on": "pull_request", "jobs": {"lint": job}})
    commit(ledger, {".github/workflows/lint.yml": workflow})
    new = "import sys\nimport os\nNAME: int = 'a'\n"
    result, read = delivered(ledger, fixing(RIGHT) | {"ledger/new.py": new})
    assert read("ledger/new.py") == 'import os\nimport sys\n\nNAME: int = "a"\n'
    assert "ledger/new.py:1: F401 'os' imported but unused" in complaints(result)
    assert "ledger/new.py:4: error: Type" in complaints(result)
