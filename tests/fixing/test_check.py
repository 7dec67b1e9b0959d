import pytest

from patchwarden.config.settings import CONFIG_PATH
from tests.support.cli import patchwarden
from tests.support.repos import commit, git
from tests.support.scripts import RIGHT, fixing


def branch_off(ledger, files):
    git(ledger, "switch", "--quiet", "--create", "topic")
    commit(ledger, files)
    git(ledger, "switch", "--quiet", "main")


def check(ledger):
    return patchwarden("check", "--repo", ledger, "--base", "main", "--head", "topic", "--json")


def test_two_refs_are_compared_from_where_they_parted(ledger):
    branch_off(ledger, fixing(RIGHT))
    commit(ledger, {"later.py": "x = 1\n"})
    result = check(ledger).result
    assert (result["outcome"], result["tree"]) == (
        "verified",
        git(ledger, "rev-parse", "topic^{tree}"),
    )


def test_policy_is_that_of_the_bases_tip(ledger):
    branch_off(ledger, fixing(RIGHT))
    commit(ledger, {CONFIG_PATH: '[policy]\nprotected = ["money.py"]\n'})
    assert check(ledger).rules("error") == {"protected-path"}


def test_the_head_cannot_bring_its_own_policy(ledger):
    lax = {CONFIG_PATH: "[policy]\nallow_test_changes = true\n", "tests/test_text.py": None}
    branch_off(ledger, fixing(RIGHT) | lax)
    assert {"protected-path"} == check(ledger).rules("error")


REFUSED_EARLY = {".gitattributes": "* text\n"}


@pytest.mark.parametrize("moved", [False, True])
def test_a_base_that_has_moved_on_is_noted(ledger, moved):
    branch_off(ledger, REFUSED_EARLY)
    if moved:
        commit(ledger, {"later.py": "x = 1\n"})
    assert ("moved-base" in check(ledger).rules("note")) is moved


def notes(ledger, *words):
    result = patchwarden("check", "--repo", ledger, *words, "--json").result
    return [each["message"] for each in result["findings"] if each["rule"] == "uncommitted-work"]


def test_uncommitted_work_is_noted_and_stray_files_are_not(ledger):
    (ledger / "issue.md").write_text("A bug")
    (ledger / "ledger/book.py").touch()
    assert notes(ledger, "--head", "HEAD") == []
    (ledger / "ledger/money.py").write_text("x = 1\n")
    (ledger / "tests/test_new.py").write_text("x = 1\n")
    assert notes(ledger, "--head", "HEAD") == [
        "Uncommitted work was not seen: ledger/money.py, tests/test_new.py."
    ]


def test_work_that_is_in_the_patch_was_seen(ledger, tmp_path):
    (ledger / "pyproject.toml").write_text("")
    git(ledger, "diff", f"--output={tmp_path / 'a.patch'}")
    (ledger / "tests/test_new.py").write_text("x = 1\n")
    assert notes(ledger, "--patch", tmp_path / "a.patch") == [
        "Uncommitted work was not seen: tests/test_new.py."
    ]


def test_looking_for_uncommitted_work_runs_none_of_the_checkout_s_filters(ledger, tmp_path):
    commit(ledger, {".gitattributes": "* filter=own\n"})
    git(ledger, "config", "filter.own.clean", f"touch {tmp_path / 'ran'}; cat")
    (ledger / "ledger/money.py").write_text("x = 1\n")
    assert notes(ledger, "--head", "HEAD")
    assert not (tmp_path / "ran").exists()
