import shutil

import pytest

from patchwarden.flows.init import WORKFLOW_PATH, workflow_for
from patchwarden.records.settings.root import CONFIG_PATH
from tests.support.cli import patchwarden
from tests.support.repos import ROOT, VERDICTS, commit, git


def written(repo):
    return git(repo, "ls-files", "--others", "--modified").split("\n")


def test_the_workflow_is_the_documented_one():
    example = (ROOT / "examples/workflows/quick-start.yml").read_text()
    assert workflow_for("anthropic:claude-sonnet-4-5") == example
    assert "secrets" not in workflow_for("ollama:m")


@pytest.mark.engine
def test_a_detected_project_gets_only_the_workflow_and_never_loses_one(ledger):
    ran = patchwarden("init", "--repo", ledger, "--model", "openai:m")
    assert (ran.code, written(ledger)) == (0, [WORKFLOW_PATH])
    assert "Detected python with pytest" in ran.stderr
    assert "secrets.OPENAI_API_KEY" in (ledger / WORKFLOW_PATH).read_text()
    assert "left as it is" in patchwarden("init", "--repo", ledger).stdout
    assert "secrets.OPENAI_API_KEY" in (ledger / WORKFLOW_PATH).read_text()


@pytest.mark.engine
@pytest.mark.slow
def test_a_chosen_subfolder_is_written_down(tmp_path):
    shutil.copytree(VERDICTS / "repo", tmp_path / "repo/the app")
    repo = commit(tmp_path / "repo")
    assert patchwarden("init", "--repo", repo / "the app").code == 0
    assert (repo / CONFIG_PATH).read_text() == '[environment]\nroot = "the app"\n'


def test_an_unknown_kind_of_project_gets_a_configuration_to_fill_in(tmp_path):
    repo = commit(tmp_path / "repo", {"a.rb": "", "spec/a_spec.rb": ""})
    ran = patchwarden("init", "--repo", repo)
    assert (ran.code, written(repo)) == (3, [CONFIG_PATH])
    assert "[environment]" in ran.stderr
