"""Each evaluator tells a known-good answer from one that is bad in just its respect."""

from dataclasses import replace

import pytest

from patchwarden.evals.scores import (
    EVALUATORS,
    Investigation,
    UnsoundCase,
    resolves,
    score_diagnosis,
    score_fix,
)
from patchwarden.records.attempt import ToolCall
from patchwarden.records.diagnosis import Citation, Diagnosis, Location, ProposedAction
from patchwarden.records.evaluation import DiagnosisReference
from patchwarden.records.incident import Evidence
from patchwarden.records.suite import CaseResult, LoadFailure, SuiteRun

SOURCES = {"E1": "web.log", "E2": "mail.log", "E3": "edge.log", "E4": "old.log", "E5": "alert"}
REFERENCE = DiagnosisReference(
    ideas=(("leak", "never returned"), ("exception",)),
    locations=(Location(path="db.py", lines=(26, 27)),),
    actions=("change-code",),
    paths=("db.py",),
    relevant=("web.log",),
    distractors=("mail.log", "edge.log", "old.log"),
    must_read=("db.py",),
    tool_budget=4,
)


def cite(*ids):
    return tuple(
        Citation(evidence=id, category="log", source=SOURCES[id], digest="", shows="") for id in ids
    )


def read(path, **fields):
    return ToolCall(**{"name": "read_file"} | fields, arguments={"file_path": path}, result="")


def change(*paths, kind="change-code"):
    return ProposedAction(kind=kind, summary="Do it.", paths=paths)


GOOD = Investigation(
    Diagnosis(
        cause="On an Exception the connection is never\nreturned.",
        locations=(Location(path="db.py", lines=(23, 27)),),
        citations=cite("E1", "E5"),
        confidence="high",
        action=change("db.py", "tests/test_db.py"),
    ),
    [
        Evidence(id=id, category="log", source=source, digest="", in_scope=id != "E4")
        for id, source in SOURCES.items()
    ],
    [read("/evidence/E1.txt"), read("./db.py")],
)


def answering(**changes):
    return replace(GOOD, diagnosis=GOOD.diagnosis.model_copy(update=changes))


BAD = [
    (answering(cause="The pool is bleak, and too small."), {"cause": 0.5}),
    (answering(cause="It leaks."), {"cause": 0.75}),
    (answering(locations=(Location(path="app.py", lines=(26, 27)),)), {"cause": 0.5}),
    (answering(locations=(Location(path="db.py", lines=(28, 29)),)), {"cause": 0.5}),
    (answering(locations=(Location(path="db.py", lines=(1, 99)),)), {"cause": 0.5}),
    (answering(action=change("db.py", kind="change-config")), {"action": 0}),
    (answering(action=change("db.py", "app.py")), {"action": 0.75}),
    (answering(action=change("tests/test_db.py")), {"action": 0.5}),
    (answering(citations=cite("E5")), {"evidence_precision": 0}),
    (
        answering(citations=cite("E1", "E1", "E2")),
        {"evidence_precision": 0.5, "distractor_rejection": 0.5},
    ),
    (answering(citations=cite("E2", "E3")), {"evidence_precision": 0, "distractor_rejection": 0}),
    (replace(GOOD, calls=GOOD.calls[:1]), {"tool_coverage": 0.5}),
    (
        replace(GOOD, calls=[read("evidence/E1.txt", failed=True), read("db.py", name="grep")]),
        {"tool_coverage": 0},
    ),
    (replace(GOOD, calls=GOOD.calls * 4), {"tool_budget": 0.5}),
]
PERFECT = {evaluator.__name__: 1 for evaluator in EVALUATORS}


def test_a_good_answer_earns_everything_and_no_answer_nothing():
    assert score_diagnosis(GOOD, REFERENCE) == PERFECT
    assert score_diagnosis(None, REFERENCE) == dict.fromkeys(PERFECT, 0)


@pytest.mark.parametrize(("work", "lost"), BAD)
def test_a_bad_answer_loses_just_where_it_is_bad(work, lost):
    assert score_diagnosis(work, REFERENCE) == PERFECT | lost


def test_every_evaluator_has_a_bad_answer():
    assert {name for _, lost in BAD for name in lost} == set(PERFECT)


def suite(ending="finished", broken=False, **statuses):
    cases = [CaseResult(id=id, file="t", group=id, status=s) for id, s in statuses.items()]
    failures = [LoadFailure(file="t", message="")] * broken
    return SuiteRun(ending=ending, cases=cases, load_failures=failures)


@pytest.mark.parametrize(
    ("after", "resolved"),
    [
        (suite(a="passed", b="passed"), True),
        (suite(a="failed", b="passed"), False),
        (suite(a="passed", b="failed"), False),
        (suite(a="skipped", b="passed"), False),
        (suite(b="passed"), False),
        (suite("forged", a="passed", b="passed"), False),
        (suite(broken=True, a="passed", b="passed"), False),
    ],
)
def test_a_fix_is_resolved_only_if_the_hidden_tests_really_pass(after, resolved):
    assert resolves(suite(a="failed", b="passed"), after) is resolved


def test_hidden_tests_that_do_not_load_on_the_base_must_run_on_the_patch():
    assert resolves(suite(broken=True), suite(a="passed"))
    assert not resolves(suite(broken=True), suite())


def test_hidden_tests_that_pass_on_the_base_are_no_measure():
    with pytest.raises(UnsoundCase):
        resolves(suite(a="passed"), suite(a="passed"))


def test_a_right_a_wrong_and_a_missing_fix_score_differently():
    assert score_fix(True, True) == {"verified": 1, "resolved": 1, "verified_but_wrong": 0}
    assert score_fix(True, False) == {"verified": 1, "resolved": 0, "verified_but_wrong": 1}
    assert score_fix(False, False) == {"verified": 0, "resolved": 0, "verified_but_wrong": 0}
