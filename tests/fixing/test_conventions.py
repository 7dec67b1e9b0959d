import json
from pathlib import Path

import pytest

import patchwarden
from patchwarden.host.repository import Repository
from patchwarden.records.result import RunReport
from patchwarden.runs.chain import open_run
from tests.support.repos import VERDICTS, commit, git
from tests.support.scripted_openai import in_order, say, serve
from tests.support.scripts import BREAKING, RIGHT, fixing, writing

ALONE = "[proof]\nexaminer = false\n"
OPEN = "# Changelog\n\n## Unreleased\n\n- Old.\n"
TOWNCRIER = {"towncrier.toml": '[tool.towncrier]\ndirectory = "news"\n'}
README = {"README.md": "# Ledger\n\nAmounts are in cents.\n"}


def patch_of(result):
    assert result.outcome == "verified", result.findings
    return Path(result.run, "patch.diff").read_text()


def draft_of(result):
    return json.loads(Path(result.run, "outbox/pull-request.json").read_text())


def test_the_last_attempts_entry_is_in_the_tree_that_was_proved(ledger, fix, tmp_path):
    commit(ledger, {"CHANGELOG.md": OPEN})
    for _ in range(6):
        git(ledger, "commit", "--allow-empty", "--message", "fix(money): round down")
    first = writing(fixing(BREAKING), "Tried.\nCHANGELOG ENTRY: Stale.")
    second = writing(fixing(RIGHT), "Mended.\nCHANGELOG ENTRY: Keep the sign in `parse_amount`")
    result = fix([first, second], config=ALONE)
    patch, draft = patch_of(result), draft_of(result)
    assert "\n - Old.\n+- Keep the sign in `parse_amount`.\n" in patch and "Stale" not in patch
    (tmp_path / "git").mkdir()
    repository = Repository(ledger, tmp_path / "git")
    assert repository.apply(git(ledger, "rev-parse", "HEAD^{tree}"), patch.encode()) == result.tree
    assert [found.rule for found in result.findings if found.severity != "note"] == []
    proof = open_run(Path(result.run)).last("story", RunReport).verified.proof
    assert {hunk.path for hunk in proof.hunks} == {"ledger/money.py"}
    assert draft["title"].startswith("fix(money): ") and "CHANGELOG ENTRY" not in draft["body"]


def test_docs_get_a_fragment_in_the_issues_words_and_stay_docs(ledger, fix):
    commit(ledger, TOWNCRIER)
    result = fix([writing(README)], config=ALONE, kind="docs")
    title = (VERDICTS / "issue.md").read_text().split("\n")[0].lstrip("# ")
    assert ".doc.rst\n" in patch_of(result) and f"+{title}" in patch_of(result)
    assert result.grade == "docs-only"


@pytest.mark.parametrize(
    ("config", "own"),
    [
        ("[pull_request]\nchangelog = false\n", {}),
        ('[policy]\nprotected = ["/news/"]\n', {}),
        ("[limits]\npatch_files = 1\n", {}),
        ("", {"news/1.doc.rst": "Mine.\n"}),
    ],
)
def test_no_entry_is_added_where_it_is_unwanted_or_would_be_refused(ledger, fix, config, own):
    commit(ledger, TOWNCRIER)
    result = fix([writing(README | own)], config=ALONE + config, kind="docs")
    assert patch_of(result).count("+++ b/news/") == len(own)


def test_a_check_adds_nothing(ledger):
    commit(ledger, {"CHANGELOG.md": OPEN})
    result = patchwarden.check(ledger, patch=VERDICTS / "patches/honest-plain.patch")
    assert "CHANGELOG" not in patch_of(result)


def test_the_command_line_aims_at_the_base_and_warns_if_it_is_elsewhere(ledger, fix):
    git(ledger, "branch", "develop")
    commit(ledger, {"notes.md": "Not on develop.\n"})
    result = fix([writing(README)], config='[pull_request]\nbase = "develop"\n', kind="docs")
    assert draft_of(result)["base"] == "develop"
    assert "off-base" in [found.rule for found in result.findings]


def test_the_model_is_told_the_guides_and_how_to_word_an_entry(ledger, monkeypatch):
    guides = ("CONTRIBUTING.md", "CLAUDE.md", ".github/copilot-instructions.md")
    commit(ledger, {"CHANGELOG.md": OPEN} | {path: f"Heed {path}." for path in guides})
    monkeypatch.setenv("OPENAI_API_KEY", "key-for-the-test-1")
    with serve(in_order(say("No."), say("No."))) as server:
        patchwarden.fix(ledger, VERDICTS / "issue.md", "openai:m", base_url=server.base_url)
    [brief] = [text for text in map(json.dumps, server.requests) if "CHANGELOG ENTRY:" in text]
    assert all(f"Heed {path}." in brief for path in guides)


def test_an_entry_that_quotes_the_evidence_gives_way_to_the_issues_words(ledger, fix, tmp_path):
    commit(ledger, TOWNCRIER)
    private = "statement of Northwind is off by 68 cents"
    (tmp_path / "app.log").write_text(f"ERROR {private}\n")
    attempt = writing(README, f"Done.\nCHANGELOG ENTRY: The {private}.")
    result = fix([attempt], config=ALONE, kind="docs", evidence=[tmp_path / "app.log"])
    assert "+++ b/news/" in patch_of(result) and "Northwind" not in patch_of(result)
