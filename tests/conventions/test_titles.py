import pytest

from patchwarden.conventions.history import learn
from patchwarden.publish.commit import commit_message, title
from patchwarden.records.conventions import Conventions
from patchwarden.records.incident import Incident
from patchwarden.records.patch import Change
from tests.publish.reports import RED, verified_story

CONVENTIONAL = ["fix: round down", "feat: add tax", "chore: tidy"] * 3
SCOPED = ["fix(money): round down", "feat(report): add tax", "docs: say why"] * 3
FOLDERS = ["ledger: round down", "tools/gen: add tax", "doc: say why", "ledger: tidy"] * 3
PLAIN = ["Round down", "Add tax", "Tidy up"] * 3


@pytest.fixture
def story(files_with):
    def make(history, issue="Cents are lost", kind="fix", path="ledger/money.py", **more):
        files = files_with({"ledger/money.py": "", "tools/gen/a.py": ""} | more.pop("files", {}))
        authored = [each if isinstance(each, tuple) else ("Ann", each) for each in history]
        return verified_story(
            incident=Incident(title=issue, number=more.pop("number", 7)),
            changes=(
                Change(path=path, role="source", old=None, new=None),
                Change(path="tests/test_it.py", role="test", old=None, new=None),
            ),
            proof={"kind": kind} | more.pop("proof", {}),
            conventions=Conventions(style=learn(authored, files), **more),
        )

    return make


@pytest.mark.parametrize(
    ("history", "fix", "feature"),
    [
        (CONVENTIONAL, "fix: cents are lost", "feat: add a total"),
        (SCOPED, "fix(money): cents are lost", "feat(money): add a total"),
        (["fix: Round down", "feat: Add tax"] * 3, "fix: Cents are lost", "feat: Add a total"),
        (["BUG: Round down", "ENH: Add tax"] * 3, "BUG: Cents are lost", "ENH: Add a total"),
        (["[Fix] round down", "[New] add tax"] * 3, "[Fix] cents are lost", "[New] add a total"),
        ([":bug: Round down"] * 5, ":bug: Fix cents are lost", ":sparkles: Add a total"),
        (FOLDERS, "ledger: fix cents are lost", "ledger: add a total"),
        (PLAIN, "Fix: Cents are lost", "Feature: Add a total"),
        (["round down."] * 5, "fix: cents are lost.", "feature: add a total."),
        (["[PAY-12] Round down"] * 5, "Fix: Cents are lost", "Feature: Add a total"),
        (CONVENTIONAL[:2], "Fix: Cents are lost", "Feature: Add a total"),
    ],
)
def test_title_and_subject_follow_the_history(story, history, fix, feature):
    for told, expected in (
        (story(history), fix),
        (story(history, "Add a total", "feature"), feature),
    ):
        assert title(told) == commit_message(told).split("\n")[0] == expected


def test_bots_merges_and_old_habits_have_no_say(story):
    noise = [("dependabot[bot]", "build(deps): bump x"), "Merge pull request #1 from a/b"] * 30
    assert title(story([*noise, *PLAIN])) == "Fix: Cents are lost"
    assert title(story(CONVENTIONAL * 3 + PLAIN * 15)) == "fix: cents are lost"


def test_a_linter_of_commits_decides_where_the_history_does_not(story):
    linter = {".commitlintrc.json": '{"extends": ["@commitlint/config-conventional"]}'}
    told = story(PLAIN, files=linter, proof={"red": (RED.model_copy(update={"id": "t" * 300}),)})
    assert title(told) == "fix: cents are lost"
    assert max(map(len, commit_message(told).split("\n"))) <= 100


def test_a_scope_is_made_up_only_where_every_commit_has_one(story):
    assert title(story(SCOPED, path="src/dates.py")) == "fix: cents are lost"
    assert title(story(SCOPED[:2] * 3, path="src/dates.py")) == "fix(dates): cents are lost"


@pytest.mark.parametrize(
    ("issue", "expected"),
    [
        ("[Bug]: Cents are lost.", "fix: cents are lost"),
        ("\N{BUG} Bug report: Cents are lost", "fix: cents are lost"),
        ("fix(x): Fix rounding", "fix: rounding"),
        ("ValueError in parse", "fix: ValueError in parse"),
        ("Fixture is lost", "fix: fixture is lost"),
        ("Closes #3 @ann", "fix: closes #\u200b3 @\u200bann"),
        ("...", "fix: ..."),
    ],
)
def test_an_issues_label_goes_and_its_names_stay(story, issue, expected):
    assert title(story(CONVENTIONAL, issue)) == expected


def test_a_configured_pattern_overrides_and_keeps_its_end(story):
    pattern = "{type}({scope}): {title} (#{number})"
    assert title(story(SCOPED, title=pattern)) == "fix(money): Cents are lost (#7)"
    assert title(story(PLAIN, title=pattern, number=None)) == "fix: Cents are lost"
    subject = commit_message(story(PLAIN, "{number} @a " * 30, title=pattern)).split("\n")[0]
    assert subject.startswith("fix: {number} @\u200ba") and subject.endswith("… (#7)")
    assert len(subject) <= 72
