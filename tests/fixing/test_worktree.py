"""`check --worktree`. tests/host/test_worktree.py has the many shapes of a checkout."""

import pytest

import patchwarden
from patchwarden.config.settings import CONFIG_PATH
from tests.support import cli
from tests.support.repos import commit, git
from tests.support.scripts import RIGHT, fixing


def write(ledger, files):
    for name, text in files.items():
        (ledger / name).write_text(text)


def test_uncommitted_work_is_proved_from_a_subfolder_and_stays_uncommitted(ledger):
    write(ledger, fixing(RIGHT) | {"own.toml": "[proof]\nrepeats = 2\n"})
    before = git(ledger, "status", "--porcelain")
    ran = cli.patchwarden("check", "--worktree", "--config", "../own.toml", cwd=ledger / "tests")
    assert "verified (fix, self-tested)" in ran.stdout and "[uncommitted" not in ran.stdout
    assert git(ledger, "status", "--porcelain") == before


def test_an_edit_of_the_configuration_is_part_of_the_work_and_is_not_in_force(ledger):
    commit(ledger, {CONFIG_PATH: '[policy]\nprotected = ["money.py"]\n'})
    write(ledger, fixing(RIGHT) | {CONFIG_PATH: ""})
    result = patchwarden.check(ledger, worktree=True)
    refused = {found.path for found in result.findings if found.rule == "protected-path"}
    assert (result.outcome, refused) == ("rejected", {"ledger/money.py", CONFIG_PATH})


def test_with_a_base_the_branchs_commits_count_too(ledger):
    git(ledger, "switch", "--quiet", "--create", "topic")
    commit(ledger, {".gitattributes": "*.md text\n"})
    write(ledger, fixing(RIGHT))
    result = patchwarden.check(ledger, base="main", worktree=True)
    assert (result.outcome, result.findings[0].rule) == ("rejected", "git-control-file")
    assert result.tree == git(commit(ledger), "rev-parse", "HEAD^{tree}")


@pytest.mark.parametrize(
    ("given", "outcome", "words"),
    [
        ({}, "invalid", "no uncommitted work"),
        ({"kind": "auto"}, "skipped", "no uncommitted work"),
        ({"head": "HEAD"}, "invalid", "exclude each other"),
        ({"patch": "a.patch"}, "invalid", "exclude each other"),
    ],
)
def test_nothing_or_two_things_to_check(ledger, given, outcome, words):
    result = patchwarden.check(ledger, worktree=True, **given)
    assert result.outcome == outcome and words in result.findings[0].message
