from hypothesis import given, settings

from patchwarden.publish.payloads import comment
from patchwarden.records.diagnosis import Citation, Diagnosis, Location, ProposedAction
from tests.publish.page import ACTS, HOSTILE, SEEDED, kinds, prose
from tests.publish.reports import report


def page(text, name="a.py", times=1):
    place = Location(path=name, lines=(3, 5))
    cited = {"category": "log", "source": name, "digest": "d", "shows": text}
    diagnosis = Diagnosis(
        cause=text,
        locations=(place,) * times,
        citations=(Citation(evidence="E1", **cited), Citation(location=place, **cited)) * times,
        confidence="low",
        action=ProposedAction(kind="change-code", summary=text, paths=(name,) * times),
    )
    return comment(report("done", diagnosis=diagnosis)).body


def test_the_comment_holds_each_part_and_says_what_was_not_checked():
    body = page("The sign.")
    for part in ("> The sign.", "At `a.py:3-5`.", "- `E1` (log from `a.py`): The sign.", "**low**"):
        assert part in body
    assert "It would change `a.py`." in body and "reasoning is untested" in body


@settings(SEEDED, max_examples=60)
@given(HOSTILE)
def test_the_models_words_stay_text(text):
    body = page(f"x {text}"[:200], f"x{text}"[:200])
    assert not kinds(body) & {"html_block", "html_inline", "link_open", "image"}
    assert not ACTS.search(prose(body))


def test_the_longest_diagnosis_fits_a_comment():
    assert len(page("<" * 2000, "表" * 300, times=10).encode()) <= 65_536
