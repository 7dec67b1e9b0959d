from types import SimpleNamespace

from patchwarden.languages.outline import Outline
from patchwarden.records.suite import Selection, SuiteRun
from patchwarden.verifier.edits.table import sort_edits
from tests.verifier.edits.test_successors import case


def go_test(tree, selections):
    """Report as Go does when `zero` panics on the patched source, or fails on the base."""
    statuses = dict.fromkeys(("TestFind", "TestFind/zero", "TestFind/two", "TestLater"), "passed")
    ids = selections[0].ids
    if tree != "whole" and (not ids or any("TestFind" in each for each in ids)):
        statuses |= {"TestFind": "failed", "TestFind/zero": "failed"}
        if tree == "old tests":
            statuses |= {"TestFind/two": None, "TestLater": "skipped"}
    ran = (case("a_test.go", n).model_copy(update={"status": s}) for n, s in statuses.items() if s)
    return [SuiteRun(ending="finished", cases=tuple(c for c in ran if not ids or c.id in ids))]


def test_a_row_that_panics_does_not_take_the_later_tests_with_it():
    (passing,), (cut_off,) = (go_test(tree, [Selection()]) for tree in ("whole", "old tests"))
    outlines = {"a_test.go": Outline("a_test.go", b"")}
    verification = SimpleNamespace(
        baseline=lambda: passing,
        candidate=SimpleNamespace(
            changes=[SimpleNamespace(path="a_test.go")], base=SimpleNamespace(tree="base")
        ),
        repository=SimpleNamespace(files=lambda tree: outlines),
        edited=SimpleNamespace(old=outlines.get, new=outlines.get, existing={"a_test.go"}),
        runner=SimpleNamespace(test=go_test),
        start=lambda work: SimpleNamespace(result=work),
        old_tests_tree="old tests",
        new_tests_tree="new tests",
    )
    edits = sort_edits(verification, cut_off, passing)
    assert [each.old.id for each in edits.overturned] == [".::TestFind", ".::TestFind/zero"]
    assert (edits.hidden, edits.passed_later) == ((), {".::TestFind/two", ".::TestLater"})
