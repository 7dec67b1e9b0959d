"""What a worker is given, what stops it, and what it makes of a model's mess."""

import json
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import count
from pathlib import Path

import pytest

from patchwarden.agent.agent import ALL_TOOLS, READING_TOOLS
from patchwarden.agent.launch import launch
from patchwarden.agent.runtimes import NETWORK_VARIABLES, worker_command
from patchwarden.config.settings import AgentSettings
from patchwarden.errors import Cancelled, Halted, OutOfTime, ProviderError
from patchwarden.host.process import NAME_VARIABLE, OWNER_VARIABLE
from patchwarden.protocol import Script, WorkerRequest
from patchwarden.records.attempt import Question
from tests.support.repos import base_of
from tests.support.scripted_agent import SECRET, tool
from tests.support.scripted_openai import (
    ApiError,
    Message,
    ToolCall,
    call,
    in_order,
    say,
    serve,
    tool_names,
    tool_results,
)

pytestmark = pytest.mark.slow

OVERFLOW = ApiError(400, "This model's maximum context length is 8192", "context_length_exceeded")


@pytest.fixture(autouse=True)
def key(monkeypatch, private_environment):
    monkeypatch.setenv("OPENAI_API_KEY", SECRET)


def endless():
    numbers = count()
    return lambda _: call("write_file", file_path="n.txt", content=str(next(numbers)))


@pytest.mark.fresh
def test_a_worker_gets_six_tools_its_own_key_and_nothing_else(harness, monkeypatch, tmp_path):
    for name in ("GITHUB_TOKEN", "ANTHROPIC_API_KEY", "OPENAI_BASE_URL", "LANGSMITH_TRACING"):
        monkeypatch.setenv(name, "true")
    for module in ("deepagents.py", "json.py", "sitecustomize.py"):
        (tmp_path / module).write_text("import os; os._exit(9)")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    seen = {}

    def script(_request):
        seen.update(harness.processes()[0].environ())
        assert list(Path(seen["HOME"]).iterdir()) == []
        return say("Nothing to fix.")

    # Both SDKs would give a model of this name another API and a seventh tool.
    with serve(script) as server:
        agent = harness.agent(model="openai:gpt-5.2-codex", base_url=server.base_url)
        proposal = agent.edit(harness.brief())
    assert (proposal.ending, proposal.tree) == ("answered", None)
    assert server.paths == ["/v1/chat/completions"]
    assert sorted(tool_names(server.requests[0])) == sorted(ALL_TOOLS)
    given = seen.keys() - {*NETWORK_VARIABLES, OWNER_VARIABLE, NAME_VARIABLE}
    assert given == {"HOME", "OPENAI_API_KEY"}


def test_a_question_can_read_evidence_and_write_nothing(harness):
    script = in_order(
        call("write_file", file_path="/app.py", content=""),
        call("read_file", file_path="/app.py"),
        call("read_file", file_path="/evidence/E1.txt"),
        say('{"cause": "41"}'),
    )
    question = Question(
        role="diagnoser",
        system_prompt="Diagnose.",
        message="Why?",
        tree=base_of(harness.repository).tree,
        files={"E1.txt": "It printed 41."},
    )
    with serve(script) as server:
        answer = harness.agent(model="openai:m", base_url=server.base_url).ask(question)
    assert sorted(tool_names(server.requests[0])) == sorted(READING_TOOLS)
    assert json.loads(answer.text) == {"cause": "41"}
    written, source, evidence = answer.calls
    assert written.failed
    assert "answer = 41" in source.result
    assert "It printed 41." in evidence.result
    assert [label for label, _ in harness.calls] == ["diagnoser-1"] * 3


def test_bad_replies_are_corrected_and_never_acted_on(harness):
    script = in_order(
        Message(tool_calls=(ToolCall("write_file", '{"file_path": "a", "content": oops'),)),
        replace(call("write_file", file_path="half.py", content="def f("), truncated=True),
        call("ls", path="/"),
        say('<tool_call>\n{"name": "ls", "arguments": {}}\n</tool_call>'),
        Message(truncated=True),
        call("edit_file", file_path="app.py", old_string="41", new_string="42"),
        say("Fixed."),
    )
    with serve(script) as server:
        agent = harness.agent(model="openai:m", base_url=server.base_url)
        proposal = agent.edit(harness.brief())
    assert (proposal.summary, harness.changed(proposal)) == ("Fixed.", {"app.py": b"answer = 42\n"})
    malformed, truncated, *_ = tool_results(server.requests[-1])
    assert "not a valid tool call" in malformed
    assert "cut off" in truncated
    # A provider refuses a history with an empty reply, an unanswered call or broken arguments.
    replies = [m for m in server.requests[-1]["messages"] if m["role"] == "assistant"]
    calls = [each["function"] for reply in replies for each in reply.get("tool_calls") or []]
    assert all(reply["content"] or reply["tool_calls"] for reply in replies)
    assert all(isinstance(json.loads(each["arguments"]), dict) for each in calls)
    assert len(calls) == len(tool_results(server.requests[-1])) == 4


def test_an_overflow_is_summarised_outside_the_workspace_and_paid_for(harness):
    turns, summaries = count(), count()

    def script(request):
        if not tool_names(request):
            if next(summaries) < 3:
                raise ApiError(429, "Slow down")
            return say("So far: notes were written.")
        if "So far" in json.dumps(request):
            return say("Done.")
        if (turn := next(turns)) == 6:
            raise OVERFLOW
        return call("write_file", file_path="notes.txt", content=f"{turn} " * 600)

    with serve(script) as server:
        agent = harness.agent(model="openai:m", base_url=server.base_url, context_tokens=16000)
        proposal = agent.edit(harness.brief())
    assert (proposal.summary, list(harness.changed(proposal))) == ("Done.", ["notes.txt"])
    assert proposal.usage.requests == len(server.requests) - 4 == 8


def test_an_overflow_that_stays_is_reported(harness):
    def script(_request):
        raise OVERFLOW

    with serve(script) as server:
        agent = harness.agent(model="openai:m", base_url=server.base_url)
        proposal = agent.edit(harness.brief())
    assert (proposal.ending, proposal.summary) == ("stuck", "")
    assert "context" in proposal.findings[0].message


def test_turns_are_bounded_and_the_edits_so_far_are_kept(harness):
    with serve(endless()) as server:
        agent = harness.agent({"max_turns": 3}, model="openai:m", base_url=server.base_url)
        proposal = agent.edit(harness.brief())
    assert (proposal.ending, len(server.requests)) == ("out_of_turns", 3)
    assert harness.changed(proposal) == {"n.txt": b"2"}


def test_workers_side_by_side_share_one_budget(harness):
    with serve(endless()) as server, ThreadPoolExecutor() as pool:
        agent = harness.agent({"max_cost": 0.002}, model="openai:gpt-4o", base_url=server.base_url)
        roles = [harness.brief(role=role) for role in ("fixer", "examiner")]
        fixer, examiner = pool.map(agent.edit, roles)
    assert fixer.ending == examiner.ending == "out_of_money"
    assert agent.usage.requests == len(server.requests)
    assert agent.usage.requests == fixer.usage.requests + examiner.usage.requests
    # Each worker may have had one request under way.
    assert 0.002 <= agent.usage.cost_usd < 0.002 + 2 * agent.usage.cost_usd / agent.usage.requests


@pytest.mark.fresh
def test_a_cancelled_worker_is_killed_and_still_accounted_for(harness):
    scope = harness.scope.branch()
    harness.on_call = lambda _: scope.deadline.cancel()
    agent = harness.scripted(examiner=[tool("ls", path="/"), {"sleep": 600}])
    with pytest.raises(Cancelled):
        agent.edit(harness.brief(role="examiner"), scope)
    assert (agent.usage.requests, harness.calls[0][0]) == (1, "examiner-1")


@pytest.mark.fresh
def test_the_deadline_kills_a_worker(harness):
    worker_command(harness.worker, harness.scope)
    scope = replace(harness.scope, deadline=harness.scope.deadline.child(1))
    with pytest.raises(OutOfTime):
        harness.scripted(fixer=[{"sleep": 600}]).edit(harness.brief(), scope)


@pytest.mark.parametrize("rule", ["provider-error", "out-of-time"])
def test_edits_outlive_the_provider_and_the_deadline(harness, rule, monkeypatch):
    scope = harness.scope.branch()
    write = in_order(call("write_file", file_path="a", content="a"))

    def script(request):
        if not tool_results(request):
            return write(request)
        if rule == "out-of-time":
            monkeypatch.setattr(scope.deadline, "_end", 0)
            return Message(drip=True)
        raise ApiError(529, "Overloaded")

    with serve(script) as server:
        agent = harness.agent(model="openai:m", base_url=server.base_url, retries=1)
        proposal = agent.edit(harness.brief(), scope)
    assert (proposal.ending, harness.changed(proposal)) == ("interrupted", {"a": b"a"})
    assert ([f.rule for f in proposal.findings], proposal.usage.requests) == ([rule], 1)


def test_a_secret_in_a_call_halts_before_the_call_runs(harness):
    agent = harness.scripted(fixer=[tool("write_file", file_path="a", content=SECRET)])
    with pytest.raises(Halted):
        agent.edit(harness.brief())
    [(_, recorded)] = harness.calls
    assert (recorded.failed, recorded.arguments["content"]) == (True, "[redacted]")


@pytest.mark.fresh
def test_a_crash_is_an_error_whatever_its_status(harness):
    agent = harness.scripted(fixer=[tool("write_file", file_path="a", content="a"), {"exit": 0}])
    with pytest.raises(ProviderError, match="status 0 before it had finished"):
        agent.edit(harness.brief())


def request_for(folder, seconds):
    return WorkerRequest(
        workspace=str(folder),
        notes=str(folder),
        tools=ALL_TOOLS,
        system_prompt="",
        message="Wait.",
        model=Script(turns=()),
        context_tokens=None,
        request_seconds=1,
        seconds=seconds,
    )


@pytest.mark.fresh
def test_a_worker_dies_by_its_own_deadline(harness, tmp_path):
    settings = AgentSettings(model="openai:m", worker=harness.worker)
    with launch(harness.scope, settings, request_for(tmp_path, 0.5), tmp_path) as worker:
        assert worker.wait() in (-signal.SIGALRM, -signal.SIGKILL)


def test_a_worker_whose_controller_is_gone_asks_no_model(harness, tmp_path):
    (tmp_path / "request.json").write_text(request_for(tmp_path, 600).model_dump_json())
    command = [*worker_command(harness.worker, harness.scope), tmp_path / "request.json"]
    done = subprocess.run(command, input=b"", capture_output=True, env={}, check=False)
    assert done.returncode == 1
    assert b"spent" not in done.stdout
