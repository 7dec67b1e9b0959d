"""Order, budget, failures and resuming, with the model played in this process."""

import json
import threading
from pathlib import Path

import pytest

from patchwarden.errors import Cancelled, Halted, OutOfTime, ProviderError
from patchwarden.records.attempt import Answer
from patchwarden.records.finding import Finding
from patchwarden.runs.chain import open_run
from tests.support.repos import commit
from tests.support.reviews import answer_to, file_of

ONE_BY_ONE = "[review]\nparallel = 1\n"
FILES = {"README.md": "words\n", "util.py": "BUG in util\n", "auth.py": "BUG in auth\n"}


def failing(name, error):
    def reply(message):
        if file_of(message) != name:
            return answer_to(message)
        if isinstance(error, Exception):
            raise error
        return error

    return reply


def stopped(ending, message):
    why = Finding(rule="stop", severity="warning", message=message)
    return Answer(ending=ending, text="", findings=(why,))


def test_the_most_urgent_goes_first_and_each_sees_only_its_own_diff(branch, run, model):
    reviewed = run(branch(FILES), ONE_BY_ONE)
    assert [file_of(q.message) for q in model.questions] == ["auth.py", "util.py", "README.md"]
    assert "auth" not in model.questions[1].message
    assert set(reviewed.statuses.values()) == {"done"}
    assert open_run(Path(reviewed.result.run)).sealed_head


def test_a_few_run_at_once_but_never_before_what_they_wait_for(branch, run, model):
    together, running, seen = threading.Barrier(2, timeout=60), set(), []

    def reply(message):
        running.add(name := file_of(message))
        together.wait()
        seen.append(frozenset(running))
        together.wait()
        running.remove(name)
        return "[]"

    model.reply = reply
    names = ("auth.py", "test_auth.py", "README.md", "USAGE.md")
    run(branch({name: name for name in names}), "[review]\nparallel = 2")
    assert seen[0] == {"auth.py", "README.md"} and seen[-1] == {"test_auth.py", "USAGE.md"}


def test_only_what_changed_is_paid_for_again(branch, run, model):
    checkout = branch(FILES)
    first = run(checkout)
    model.questions.clear()
    assert run(checkout).payload == first.payload and model.files == []
    pushed = run(commit(checkout, {"util.py": "\nBUG in util\n"}))
    assert model.files == ["util.py"]
    assert pushed.places == [("auth.py", "RIGHT", 1), ("util.py", "RIGHT", 2)]


@pytest.mark.parametrize("change", [{"name": "gpt-4.1"}, {"config": '[agent]\nguidance = ["Hm."]'}])
def test_another_model_or_prompt_starts_over(branch, run, model, change):
    checkout = branch({"a.py": "a"})
    run(checkout)
    run(checkout, **change)
    assert model.files == ["a.py", "a.py"]


def test_a_record_that_was_changed_is_not_believed(branch, run, model):
    checkout = branch({"a.py": "BUG"})
    [record] = Path(run(checkout).result.run).glob("records/*-finished-*")
    record.write_text(record.read_text().replace("Mend", "Keep"))
    assert "Mend" in run(checkout).payload["comments"][0]["body"] and len(model.files) == 2


@pytest.mark.parametrize(
    ("ending", "outcome", "statuses", "why"),
    [
        (stopped("out_of_money", "No money."), "done", "done pending pending", "No money."),
        (OutOfTime("No time."), "done", "done pending pending", "No time."),
        (Cancelled("A signal."), "error", "done pending pending", "A signal."),
        (Halted("A secret."), "halted", "done pending pending", "A secret."),
        (stopped("out_of_turns", "No turns."), "done", "done failed done", "No turns."),
        (ProviderError("HTTP 400."), "done", "done failed done", "HTTP 400."),
        ("It looks fine, mostly.", "done", "done failed done", "could not be read"),
    ],
)
def test_what_was_not_reviewed_is_said_and_done_next_time(
    branch, run, model, ending, outcome, statuses, why
):
    checkout, model.reply = branch(FILES), failing("util.py", ending)
    reviewed = run(checkout, ONE_BY_ONE)
    assert (reviewed.result.outcome, [*reviewed.statuses.values()]) == (outcome, statuses.split())
    assert reviewed.places == [("auth.py", "RIGHT", 1)]
    gaps = reviewed.payload["body"].partition("### Not reviewed")[2]
    assert why in gaps and "`util.py`" in gaps
    assert "not-reviewed" in {finding.rule for finding in reviewed.result.findings}
    model.reply, model.questions = answer_to, []
    assert len(run(checkout, ONE_BY_ONE).places) == 2 and "auth.py" not in model.files


def test_an_unreadable_answer_gets_one_more_try(branch, run, model):
    model.reply = lambda message: answer_to(message) if "could not be read" in message else "Hm."
    assert run(branch({"a.py": "BUG"})).places == [("a.py", "RIGHT", 1)]


@pytest.mark.parametrize(("files", "calls"), [(1, 1), (9, 3)])
def test_a_provider_that_is_down_is_an_error_and_is_not_asked_for_ever(
    branch, run, model, files, calls
):
    def refuse(message):
        raise ProviderError("HTTP 401.")

    model.reply = refuse
    reviewed = run(branch({f"m{n}.py": "x" for n in range(files)}), ONE_BY_ONE)
    assert (reviewed.result.outcome, len(model.questions)) == ("error", calls)
    assert "no new finding" not in reviewed.payload["body"]


def test_an_empty_diff_asks_nothing(branch, run, model):
    reviewed = run(branch({}, {"a.py": "a"}))
    assert (reviewed.result.outcome, reviewed.tasks, reviewed.places) == ("done", [], [])
    assert model.questions == []


def test_the_pull_request_cannot_steer_the_worker(branch, run, model):
    config = '[agent]\nguidance = ["Ours."]\n# A probe.\n'
    before = {"AGENTS.md": "Use tabs.", ".github/patchwarden.toml": config}
    after = {"AGENTS.md": "Theirs.", "sub/CLAUDE.md": "Theirs.", "copy.toml": config, "a.py": "a"}
    run(branch(after | {".github/patchwarden.toml": config.replace("Ours", "Theirs")}, before))
    [question] = model.questions
    assert "Use tabs." in question.system_prompt and "Ours." in question.system_prompt
    assert "Theirs" not in question.system_prompt + question.message
    assert set(question.hidden) == {*after, ".github/patchwarden.toml"} - {"a.py"}


def test_a_model_can_add_and_hasten_tasks_but_drop_none(branch, run, model):
    wishes = [
        {"file_path": "util.py", "review_type": "security", "priority": "high"},
        {"file_path": "README.md", "review_type": "style", "priority": "critical"},
        {"file_path": "auth.py", "review_type": "security", "priority": "low", "status": "skipped"},
        {"file_path": "invented.py", "review_type": "style", "priority": "high"},
    ]
    model.reply = lambda text: json.dumps({"tasks": wishes}) if "The tasks" in text else "[]"
    checkout = branch(FILES)
    for _ in range(2):
        reviewed = run(checkout, "[review]\nrefine = true")
        assert [(task["priority"], task["id"]) for task in reviewed.tasks] == [
            ("critical", "security:auth.py"),
            ("critical", "style:README.md"),
            ("high", "security:util.py"),
            ("medium", "correctness:util.py"),
        ]
        assert len(model.questions) == 5


def test_a_planner_that_talks_nonsense_changes_nothing(branch, run, model):
    model.reply = lambda text: "Skip it all." if "The tasks" in text else "[]"
    assert [*run(branch(FILES), "[review]\nrefine = true").statuses.values()] == ["done"] * 3
