import shutil
import sys

import pytest
from langgraph.types import Command

import patchwarden
from tests.support.approvals import CONFIG
from tests.support.repos import ROOT, commit

THREAD = {"configurable": {"thread_id": "issue-7"}}


@pytest.fixture
def invoke(desk, tmp_path):
    """Each call opens the graph anew, as a later process would."""

    def run(given, checkpoints="graph.sqlite"):
        with patchwarden.approval_graph(
            tmp_path / checkpoints, desk.repo, desk.model.name
        ) as graph:
            return graph.invoke(given, THREAD)

    return run


def answer(state, **changes):
    [pause] = state["__interrupt__"]
    return Command(
        resume={"verdict": "approve", "digest": pause.value["digest"], "by": "bo"} | changes
    )


def rule_of(state):
    return state["result"]["findings"][0]["rule"]


def test_it_pauses_whatever_the_configuration_and_resumes(desk, invoke, started):
    commit(desk.repo, {CONFIG: None})
    state = invoke({"issue": str(desk.issue)})
    assert state["__interrupt__"][0].value["proposal"]["plan"]["paths"] and started == []
    state = invoke(answer(state))
    decided = state["result"]["details"]["decision"]
    assert (decided["by"], decided["via"], len(started)) == ("bo", "embedded", 1)
    assert "__interrupt__" not in state and len(desk.model.questions) == 1


def test_a_wrong_answer_leaves_it_waiting_and_a_rejection_ends_it(desk, invoke, started):
    state = invoke({"issue": str(desk.issue)})
    state = invoke(answer(state, digest="0" * 64))
    assert rule_of(state) == "not-approved"
    state = invoke(Command(resume=True))
    assert rule_of(state) == "invalid-input"
    state = invoke(answer(state, verdict="reject"))
    assert (state["result"]["outcome"], "__interrupt__" in state, started) == ("done", False, [])


def test_a_checkpoint_has_no_authority(desk, invoke, started, tmp_path):
    approval = answer(invoke({"issue": str(desk.issue)}))
    for file in list(tmp_path.glob("graph.sqlite*")):
        for name in ("copy", "edited"):
            shutil.copy(file, tmp_path / file.name.replace("graph", name))
    (tmp_path / "other.md").write_text("Another issue\n")
    edited = Command(resume=approval.resume, update={"issue": str(tmp_path / "other.md")})
    assert rule_of(invoke(edited, "edited.sqlite")) == "approval-lapsed"
    invoke(approval)
    assert (rule_of(invoke(approval, "copy.sqlite")), len(started)) == ("approval-used", 1)


def test_without_the_extra_the_error_names_it(invoke, monkeypatch):
    monkeypatch.setitem(sys.modules, "langgraph.checkpoint.sqlite", None)
    with pytest.raises(ImportError, match=r"pip install .\.\[graph\]"):
        invoke({})


def test_the_example_in_the_docs(desk, started, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = (ROOT / "docs/approvals.md").read_text().split("```python")[1].split("```")[0]
    names = {"repo": desk.repo, "model": desk.model.name, "issue": str(desk.issue)}
    exec(example, names)
    assert (names["result"]["details"]["decision"]["by"], len(started)) == ("alice", 1)
