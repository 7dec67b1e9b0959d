import json

import pytest

from patchwarden.records.incident import Evidence, Incident
from patchwarden.runs.privacy import Privacy

LINE = 'import of statement 4411 for "Northern Timber" stopped: the balance is off by 68 cents'
SOURCE = 'return int(whole) * 100 + int(fraction.ljust(2, "0"))'
TEST = "FAILED tests/test_money.py::test_one_decimal_means_tenths"
LOG = f"""2026-03-04 10:00:00 ERROR {LINE}
2026-03-04 10:00:01 WARNING Northwind is overdue
    {SOURCE}
ZeroDivisionError: division by zero
{TEST}
2026-03-04 10:00:02 ERROR 顧客の山田商事の請求書は残高が一致しません"""


def privacy(body="", kind="issue", public=(SOURCE,)):
    log = Evidence(id="E1", category="log", source="app.log", digest="", text=LOG)
    return Privacy(Incident(kind=kind, title="Wrong", body=body, evidence=(log,)), public)


@pytest.mark.parametrize(
    "quoted",
    [
        LINE,
        LINE.upper(),
        LINE[:50],
        LINE.replace(" for ", "\n> for ").replace('"', "`"),
        json.dumps(f"{LINE}\n")[1:-3],
        "Northwind is overdue",
        "顧客の山田商事の請求書は残高が一致しません",
    ],
)
def test_a_quotation_becomes_a_citation(quoted):
    cited = privacy().text(f"The log says <{quoted}>.")
    assert cited.startswith("The log says <[see E1]")
    assert "north" not in cited.lower()


@pytest.mark.parametrize(
    "text",
    [
        "It is off by 68 cents.",
        "It raises ZeroDivisionError: division by zero.",
        f"The fault is in `{SOURCE}`.",
        "tests/test_money.py::test_one_decimal_means_tenths",
    ],
)
def test_an_errors_name_and_the_repositorys_text_may_be_said(text):
    assert privacy().text(text) == text


def test_what_the_issue_holds_is_public():
    assert privacy(body=LINE).text(LINE) == LINE


def test_every_field_of_any_record_is_searched():
    fields = {"title": LINE, "findings": [{"message": LINE, LINE: 1}]}
    assert "Northern" not in json.dumps(privacy().record("a-new-kind", fields))


def test_a_tool_call_keeps_only_where_it_looked():
    call = {"name": "grep", "arguments": {"pattern": "Northwind", "path": "/a"}, "result": "x"}
    kept = privacy().record("tool-call", call)
    assert kept == {"name": "grep", "arguments": {"path": "/a"}, "result": ""}
    assert Privacy().record("tool-call", call) == call


def test_what_our_own_tests_printed_is_public():
    shared, report = privacy(), {"findings": [{"message": TEST}]}
    assert shared.record("story", report) != report
    shared.record("refusal", {"stage": "proof", **report})
    assert shared.record("story", report) == report


@pytest.mark.parametrize(
    ("kind", "old", "lines"), [("issue", "", [2]), ("issue", LINE, []), ("ci", "", [])]
)
def test_a_patch_may_not_bring_a_quotation_in(kind, old, lines):
    found = privacy(kind=kind).copied_into({"a.py": ("", f"\n# {LINE}"), "b.py": (old, "")})
    assert [finding.line for finding in found] == lines
