"""A fork's pull request for the ledger's issue, and what an examiner writes for that."""

from tests.support.github.reviews import PullRequest
from tests.support.scripts import PARTIAL, fixing, parse_test, writing

REF = "refs/patchwarden/exams/issue-7"
TESTS = {"tests/test_exam.py": parse_test(("-12.34", -1234), ("-0.05", -5))}
REPRODUCING = writing(TESTS)
PASSING = writing({"tests/test_exam.py": parse_test(("-12.00", -1200))})
ASKING = [{"say": "QUESTION: Which bank is it?"}]


def half_fix(world, body="Fixes #7"):
    pull = PullRequest(world, fixing(PARTIAL), home="stranger/ledger")
    pull.fields |= {"title": "Mend debits", "body": body}
    return pull


def check(pull, words="", **more):
    """Return the event of the command, which holds the pull request's text and no commit."""
    name, event = pull.world.commented(f"/patchwarden check {words}", pull.fields, **more)
    event["issue"] |= {key: pull.fields[key] for key in ("title", "body")}
    return name, event
