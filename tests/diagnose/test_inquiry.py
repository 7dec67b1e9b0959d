import json

import pytest

from patchwarden.diagnose.checks import Sources
from patchwarden.diagnose.inquiry import Inquiry
from patchwarden.records.attempt import Answer, ToolCall
from patchwarden.records.base import digest_of
from patchwarden.records.finding import Finding
from patchwarden.records.incident import Evidence, Incident
from patchwarden.records.patch import Base
from tests.support.diagnoses import BUG_LINE, PLACE, claim
from tests.support.scripts import MONEY

LOG = (
    "ERROR import of statement 4411 for the Northern branch stopped: the balance is off by 68 cents"
)
FILES = {"ledger/money.py": MONEY.encode(), "README.md": b"one\n", "link": None}
INCIDENT = Incident(
    title="Negative amounts are wrong",
    evidence=(
        Evidence(id="E1", category="log", source="app.log", digest="d1", text=f"{LOG}\nmore"),
        Evidence(id="E2", category="log", source="old.log", digest="d2", text="x", in_scope=False),
    ),
)
BASE = Base(commit="c" * 40, tree="t" * 40, branch="main", hidden=("probes.toml", "packs/"))
LENGTH = MONEY.count("\n")


def read(path, first, last, length=None, more="", **fields):
    header = f"@@ lines {first}-{last} of {length or last}{more} @@"
    usual = {"name": "read_file", "arguments": {"file_path": path}, "result": f"{header}\ntext"}
    return ToolCall(**usual | fields)


def money(first=1, last=LENGTH, **fields):
    return read("/ledger/money.py", first, last, LENGTH, **fields)


def saying(answer, *calls):
    text = answer if isinstance(answer, str) else json.dumps(answer)
    return Answer(ending="answered", text=text, calls=calls)


GOOD = saying(claim(), money())


def inquire(*answers, reflect=False, files=FILES, **fields):
    """The last answer stands for all later ones."""
    asked = []

    def ask(question):
        asked.append(question)
        return answers[min(len(asked), len(answers)) - 1]

    return Inquiry(Sources(INCIDENT, BASE, files, files.get), ask, **fields).run(reflect), asked


def rules(verdict):
    return {finding.rule for finding in verdict.findings}


def citing(**cited):
    return claim(citations=[{**cited, "shows": "It."}])


def acting(**action):
    return claim(action=claim()["action"] | action)


def test_category_and_digest_come_from_the_controller():
    answer = claim(citations=[{"evidence": "E1", "shows": "It."}, {**PLACE, "shows": "That."}])
    verdict, asked = inquire(saying(answer, money(), read("/evidence/E1.txt", 1, 2)))
    log, file = verdict.diagnosis.citations
    assert (log.evidence, log.category, log.source, log.digest) == ("E1", "log", "app.log", "d1")
    assert (file.category, file.digest) == ("file", digest_of(MONEY.encode()))
    assert len(asked) == 1


def test_evidence_is_listed_in_the_brief_and_given_only_as_files():
    _, (question,) = inquire(GOOD)
    assert LOG not in question.message + question.system_prompt
    assert LOG in question.files["E1.txt"]
    assert "E2 is /evidence/E2.txt: log from old.log (outside" in question.message
    assert question.hidden == BASE.hidden


def test_evidence_does_not_cover_a_folder_of_the_repository():
    _, (question,) = inquire(GOOD, files={**FILES, "Evidence/E1.txt": b"theirs"})
    assert question.folder == "evidence_"


@pytest.mark.parametrize(
    "wrap",
    [
        "{}",
        'I saw {{"a": 1}} and {{ braces.\n```json\n{}\n```\nThat is {{"all": true}}.',
        'First {{"cause": "a draft"}}, but in the end: {}',
    ],
)
def test_prose_and_fences_around_the_answer_are_passed_over(wrap):
    verdict, _ = inquire(saying(wrap.format(json.dumps(claim(), indent=1)), money()))
    assert verdict.diagnosis.cause == claim()["cause"]


@pytest.mark.parametrize("lines", [2, [2]])
def test_a_single_line_and_a_capital_need_no_repair(lines):
    place = {"path": "./ledger/money.py", "lines": lines}
    answer = claim(locations=[place], citations=[{**place, "shows": "It."}], confidence="High")
    verdict, asked = inquire(saying(answer, money()))
    assert (verdict.diagnosis.locations[0].lines, len(asked)) == ((2, 2), 1)


CALL = {"id": "format", "version": 1, "digest": "abc", "parameters": {}, "target": "ledger"}
E1 = citing(evidence="E1")
REFUSED = {
    "prose": ("malformed-answer", saying("It is the sign.", money())),
    "cut short": ("malformed-answer", saying(json.dumps(claim())[:-30], money())),
    "deeply nested": ("malformed-answer", saying('{"cause":' + "[" * 100_000)),
    "surrogate": ("malformed-answer", saying(claim(cause="\ud800"), money())),
    "no citation": ("malformed-answer", saying(claim(citations=[]), money())),
    "own digest": ("malformed-answer", saying(citing(evidence="E1", digest="d1"), money())),
    "backwards": ("malformed-answer", saying(citing(path="README.md", lines=[2, 1]), money())),
    "change of nothing": ("malformed-answer", saying(acting(paths=[]), money())),
    "paths but no change": ("malformed-answer", saying(acting(kind="none"), money())),
    "invented evidence": ("citation-unknown", saying(citing(evidence="E9"), money())),
    "invented file": ("citation-unknown", saying(citing(path="a.py", lines=[1, 1]), money())),
    "hidden file": (
        "citation-unknown",
        saying(citing(path="probes.toml", lines=[1, 1]), money(), read("/probes.toml", 1, 1)),
    ),
    "link": (
        "citation-unknown",
        saying(citing(path="link", lines=[1, 1]), money(), read("/link", 1, 1)),
    ),
    "past the end": ("citation-unknown", saying(citing(**PLACE | {"lines": [1, 999]}), money())),
    "nothing read": ("citation-unread", saying(claim())),
    "other lines": ("citation-unread", saying(claim(), money(1, BUG_LINE - 1))),
    "a gap": (
        "citation-unread",
        saying(citing(**PLACE | {"lines": [1, 9]}), money(1, 4), money(6)),
    ),
    "failed read": ("citation-unread", saying(claim(), money(failed=True))),
    "grep": ("citation-unread", saying(claim(), money(name="grep"))),
    "half a line": ("citation-unread", saying(claim(), money(more=" | truncated mid-line"))),
    "forged header": (
        "citation-unread",
        saying(claim(), money(result=f"@@ lines 1-1 of 99 @@\n@@ lines 1-{LENGTH} of 99 @@")),
    ),
    "unread evidence": ("citation-unread", saying(E1, money())),
    "half the evidence": ("citation-unread", saying(E1, money(), read("evidence/E1.txt", 1, 1, 2))),
    "out of scope": (
        "citation-out-of-scope",
        saying(citing(evidence="E2"), money(), read("/evidence/E2.txt", 1, 1)),
    ),
    "out of scope, as a file": (
        "citation-out-of-scope",
        saying(
            citing(path="evidence/E2.txt", lines=[1, 1]), money(), read("evidence/E2.txt", 1, 1)
        ),
    ),
    "unchecked call": ("action-call", saying(acting(calls=[CALL]), money())),
    **{
        f"changing {path!r}": ("action-path", saying(acting(paths=[path]), money()))
        for path in ("../x", ".git/config", "ledger", "link/x", "packs/a", "probes.toml", "a\nb")
    },
}


@pytest.mark.parametrize("name", REFUSED)
def test_an_answer_that_does_not_comply_fails_after_one_repair(name):
    rule, answer = REFUSED[name]
    verdict, asked = inquire(answer)
    assert verdict.diagnosis is None
    assert rules(verdict) == {rule}
    assert [question.number for question in asked] == [1, 2]


def test_reads_add_up_however_the_path_is_spelt():
    calls = (read("./ledger//money.py", 5, LENGTH), read("ledger/money.py", 1, 4, LENGTH))
    verdict, _ = inquire(saying(citing(path="/ledger/money.py", lines=[1, LENGTH]), *calls))
    assert verdict.diagnosis.citations[0].source == "ledger/money.py"


def test_a_repair_is_told_the_fault_and_must_read_for_itself():
    first = saying(citing(evidence="E9"), money())
    verdict, asked = inquire(first, GOOD)
    assert verdict.diagnosis
    assert "There is no evidence 'E9'" in asked[1].message
    assert rules(inquire(first, saying(claim()))[0]) == {"citation-unread"}


def test_a_malformed_citation_is_told_only_its_own_fault():
    verdict, _ = inquire(saying(citing(path="README.md")))
    assert verdict.findings[0].message.endswith("form. citations.0.file.lines: Field required.")


def test_a_worker_that_met_a_limit_is_not_asked_again():
    why = Finding(rule="out-of-turns", severity="warning", message="No turns.")
    verdict, asked = inquire(Answer(ending="out_of_turns", text="", findings=(why,)))
    assert (verdict.diagnosis, len(asked)) == (None, 1)
    assert [(f.rule, f.severity) for f in verdict.findings] == [("out-of-turns", "error")]


def test_asking_for_more_facts_needs_no_citation():
    answer = claim(locations=[], citations=[], action={"kind": "ask", "summary": "Which input?"})
    assert inquire(saying(answer))[0].diagnosis.action.kind == "ask"


def test_extra_checks_refuse_and_warn():
    def check(diagnosis):
        severity = "warning" if diagnosis.action.calls else "error"
        return [Finding(rule="mine", severity=severity, message="Call it.", remedy="Like so.")]

    second = saying(acting(calls=[CALL]), money())
    verdict, asked = inquire(GOOD, second, extra_checks=[check], extra_prompt="On offer: format")
    assert verdict.diagnosis.action.calls[0].model_dump() == CALL
    assert rules(verdict) == {"mine"}
    assert "Call it. Like so." in asked[1].message
    assert "On offer: format" in asked[0].system_prompt


OBJECTION = saying({"objections": ["It overlooks the zero."]})


@pytest.mark.parametrize(
    ("later", "reflection", "cause", "warned", "workers"),
    [
        ([saying({"objections": []})], "upheld", claim()["cause"], set(), 2),
        ([OBJECTION, saying(claim(cause="Better."), money())], "revised", "Better.", set(), 3),
        ([OBJECTION, saying(claim())], "disputed", claim()["cause"], {"disputed-diagnosis"}, 3),
        ([saying("Looks fine!")], None, claim()["cause"], {"no-critique"}, 2),
    ],
)
def test_reflection_is_one_critique_and_at_most_one_revision(
    later, reflection, cause, warned, workers
):
    verdict, asked = inquire(GOOD, *later, reflect=True)
    assert (verdict.diagnosis.reflection, verdict.diagnosis.cause) == (reflection, cause)
    assert rules(verdict) == warned
    assert [question.role for question in asked] == ["diagnoser", "critic", "diagnoser"][:workers]
    assert workers < 3 or "It overlooks the zero." in asked[2].message
