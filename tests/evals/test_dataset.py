import re

import pytest

from patchwarden.config.load import parse_toml, validate
from patchwarden.config.settings import Settings
from patchwarden.errors import InvalidInput
from patchwarden.evals.dataset import SHIPPED, load
from patchwarden.host.secrets import Secrets
from patchwarden.issues.evidence import attach
from patchwarden.issues.issue import read_issue
from patchwarden.records.evaluation import CaseFile
from tests.support.cli import text_of
from tests.support.repos import ROOT, commit

INCIDENTS = load(SHIPPED)
FIX = 'issue = "Wrong"\n{}\n[fix.tests]\n"tests/test_it.py" = "assert False"\n'


def test_the_shipped_set_cannot_change_without_a_new_version():
    assert len(INCIDENTS.cases) >= 10
    assert (INCIDENTS.id.version, INCIDENTS.id.digest[:12]) == (1, "78e9ba314cf3")


@pytest.mark.parametrize("name", INCIDENTS.cases)
def test_a_shipped_case_can_be_solved_and_does_not_show_its_reference(name, tmp_path):
    inputs, reference = INCIDENTS.lay_out(name, tmp_path), INCIDENTS.cases[name].diagnosis
    incident = read_issue(inputs.issue, Settings(), Secrets())
    incident = attach(incident, inputs.evidence, Settings(), Secrets())
    citable = {item.source for item in incident.evidence if item.in_scope}
    assert citable >= set(reference.relevant) and citable & set(reference.distractors)
    assert {*reference.paths, *reference.must_read} <= INCIDENTS.files.keys()
    for fault in reference.locations:
        assert INCIDENTS.files[fault.path].count("\n") >= fault.lines[1]
    assert len(incident.evidence) + len(reference.must_read) < reference.tool_budget
    assert "distractors" not in text_of(tmp_path) and name not in text_of(tmp_path)


def test_shards_part_the_cases():
    parts = [INCIDENTS.shard(f"{index}/4") for index in (1, 2, 3, 4)]
    assert sorted(name for part in parts for name in part) == sorted(INCIDENTS.cases)


@pytest.mark.parametrize("which", ["0/4", "5/4", "1/0", "2", "a/b", ""])
def test_a_shard_that_does_not_exist_is_refused(which):
    with pytest.raises(InvalidInput, match="no shard"):
        INCIDENTS.shard(which)


def data_set(folder, case, files=""):
    (folder / "cases").mkdir(exist_ok=True)
    (folder / "dataset.toml").write_text(f'name = "mine"\nversion = 1\n[files]\n{files}')
    (folder / "cases/one.toml").write_text(case)
    return folder


def test_the_digest_follows_a_repository_s_content_and_not_its_commits(tmp_path):
    data_set(tmp_path, FIX.format('repo = "repo"'))
    digests = []
    for content in ("1", "1", "2"):
        commit(tmp_path / "repo", {"a.py": content})
        digests.append(load(tmp_path).id.digest)
    assert digests[0] == digests[1] != digests[2]


@pytest.mark.parametrize(
    ("case", "files", "said"),
    [
        (FIX.format(""), "", "has no repository"),
        (FIX.format('repo = "cases"'), "", "not the top of a Git repository"),
        (FIX.format(""), '"../out.py" = ""', "not a plain path"),
        (FIX.format(""), '".git/config" = ""', "not a plain path"),
        (FIX.format('evidence = { "../out" = "x" }'), 'a = ""', "should match pattern"),
        (FIX.format("isue = 1"), 'a = ""', "unknown key isue"),
        ('issue = "Wrong"', 'a = ""', "either"),
        (
            'issue = "Wrong"\n[diagnosis]\nideas = [["a"]]\nactions = ["ask"]\ntool_budget = 1\n'
            'relevant = ["absent.log"]',
            'a = ""',
            "each once",
        ),
    ],
)
def test_a_faulty_data_set_is_refused_with_the_reason(tmp_path, case, files, said):
    with pytest.raises(InvalidInput, match=said):
        load(commit(data_set(tmp_path, case, files)))


def test_the_examples_in_the_docs_are_valid_cases():
    examples = re.findall(r"```toml\n(.*?)```", (ROOT / "docs/evaluation.md").read_text(), re.S)
    cases = [validate(CaseFile, parse_toml(text, "docs"), "docs") for text in examples]
    assert [bool(case.fix) for case in cases] == [False, True]
