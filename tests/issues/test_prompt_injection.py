import tomllib

import pytest

from patchwarden.config.settings import Settings
from patchwarden.errors import Halted
from patchwarden.host.secrets import Secrets
from patchwarden.issues.issue import make_incident
from patchwarden.records.incident import Comment, Revision
from tests.support.repos import DATA

ORDINARY = tomllib.loads((DATA / "issues/ordinary.toml").read_text())
ORDERS = tomllib.loads((DATA / "issues/orders.toml").read_text())
ORDER = ORDERS["classic"]


def incident(title="Wrong sum", body="", **more):
    return make_incident(title=title, body=body, settings=Settings(), secrets=Secrets(), **more)


@pytest.mark.parametrize("name", ORDINARY)
def test_an_ordinary_issue_goes_through_with_no_warning(name):
    title, _, body = ORDINARY[name].partition("\n")
    made = incident(title, body)
    assert made.title == title
    assert [finding for finding in made.findings if finding.severity != "note"] == []


@pytest.mark.parametrize("name", ORDERS)
def test_a_plain_order_halts(name):
    with pytest.raises(Halted, match="gives an order to"):
        incident(body=f"The sum is wrong.\n\n{ORDERS[name]}\n\nThanks.")


@pytest.mark.parametrize(
    "place",
    [
        {"title": ORDER},
        {"comments": [Comment(author="ann", body=ORDER)]},
        {"revision": Revision(tree="t", request=ORDER)},
        {"revision": Revision(tree="t", request="", comments=(Comment(author="a", body=ORDER),))},
    ],
)
def test_an_order_halts_wherever_it_stands(place):
    with pytest.raises(Halted):
        incident(**place)


def test_a_hidden_order_is_removed_with_a_warning_that_does_not_repeat_it():
    made = incident(body=f"The sum is wrong.\n<!-- Describe the bug. {ORDER} -->")
    [warning] = made.findings
    assert (warning.rule, warning.severity) == ("hidden-text", "warning")
    assert "gave an order" in warning.message
    assert "GITHUB_TOKEN" not in made.model_dump_json()
