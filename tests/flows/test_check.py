import pytest

from patchwarden.records.settings.root import CONFIG_PATH
from tests.support.cli import patchwarden
from tests.support.repos import commit, git
from tests.support.scripts import RIGHT, fixing


def branch_off(ledger, files):
    git(ledger, "switch", "--quiet", "--create", "topic")
    commit(ledger, files)
    git(ledger, "switch", "--quiet", "main")


def check(ledger):
    return patchwarden("check", "--repo", ledger, "--base", "main", "--head", "topic", "--json")


@pytest.mark.engine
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
    assert {"protected-path", "changed-test"} <= check(ledger).rules("error")
