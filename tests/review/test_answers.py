import json

import pytest

from patchwarden.records.review import RawFinding
from patchwarden.review.reviewer import UnreadableAnswer, read_findings

ENTRY = '{"path": "a.py", "line": 3, "quote": "x = []", "severity": "high", "message": "Bad."}'
CLAIM = RawFinding(path="a.py", line=3, quote="x = []", severity="high", message="Bad.")


@pytest.mark.parametrize(
    "text",
    [
        f'{{"findings": [{ENTRY}]}}',
        f'I read it {{twice}}.\n```json\n{{"findings": [{ENTRY},],}}\n```\nThat is all.',
        f'<think>Is it {{"findings": []}}?</think>{{"issues": [{ENTRY}]}}',
        f'Not {{"findings": []}} but {{"findings": [{ENTRY}]}}',
        f"[{ENTRY}]",
        f"Here:\n```\n{ENTRY}\n```",
        '[{"File": "a.py", "line": "3-4", "snippet": "x = []", "severity":"Major","body": "Bad."}]',
    ],
)
def test_an_answer_is_read_in_many_forms(text):
    assert read_findings(text) == (CLAIM,)


@pytest.mark.parametrize(
    "text",
    ['{"findings": []}', "[]", "```json\n[]\n```", "No issues found.", 'Fine. {"findings":[]}'],
)
def test_nothing_found_must_be_said_plainly(text):
    assert read_findings(text) == ()


@pytest.mark.parametrize(
    "text",
    [
        "",
        "{}",
        "null",
        "I could not open the file.",
        "No issues, except that line 3 leaks the key.",
        "The default `[]` on line 3 is shared.",
        "[] is shared between calls, as is []",
        '{"findings": null}',
        '{"findings": "none"}',
        '{"findings": ["line 3 is bad"]}',
        '{"findings": [{"line": 3, "message": "No quote."}]}',
        '{"findings": [], "error": "I could not read it."}',
        f'{{"findings": [{ENTRY}, {{"path": "b',
        f'Not {{"findings": []}} but {{"findings": [{ENTRY[:30]}',
        '{"findings": ' + "[" * 5000,
    ],
    ids=lambda text: text[:40],
)
def test_nonsense_is_never_taken_for_no_findings(text):
    with pytest.raises(UnreadableAnswer):
        read_findings(text)


def test_a_bad_entry_costs_only_itself_and_is_counted():
    assert read_findings(f'{{"findings": [7, {ENTRY}]}}') == (CLAIM, RawFinding())


def test_half_a_surrogate_pair_can_be_stored():
    [claim] = read_findings(json.dumps([{"line": 1, "quote": "x", "message": "\ud800"}]))
    assert claim.model_dump_json()
