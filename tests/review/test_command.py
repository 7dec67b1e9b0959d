"""The real command, with real workers and a scripted provider."""

import json
import os
import subprocess
import threading
from pathlib import Path

import pytest

from patchwarden.cli.main import main
from tests.support.cli import COMMAND, patchwarden
from tests.support.reviews import file_of, over_http
from tests.support.scripted_openai import call, serve, tool_names, tool_results


def test_the_plan_is_shown_in_words(branch, capsys):
    checkout = branch({"auth.py": "x", "yarn.lock": "y"})
    assert main(["review", "--repo", str(checkout), "--base", "main", "--plan-only"]) == 0
    shown = " ".join(capsys.readouterr().out.split())
    assert "critical security auth.py skipped yarn.lock (lock file)" in shown


def test_a_review_without_a_model_is_invalid(branch):
    assert main(["review", "--repo", str(branch({"a.py": "x"})), "--base", "main"]) == 2


def test_a_script_with_a_misspelt_role_is_invalid(branch, tmp_path, capsys):
    (script := tmp_path / "script.json").write_text('{"reveiwer": [[{"say": "[]"}]]}')
    arguments = ["--repo", str(branch({"a.py": "x"})), "--base", "main", "--json"]
    assert main(["review", *arguments, "--model", f"scripted:{script}"]) == 2
    [finding] = json.loads(capsys.readouterr().out)["findings"]
    assert "'reveiwer'" in finding["message"] and "reviewer" in finding["remedy"]


@pytest.mark.slow
def test_killed_halfway_it_resumes_and_repeats_no_finished_task(branch, tmp_path, monkeypatch):
    checkout = branch({"auth.py": "BUG 1\n", "util.py": "BUG 2\n", "AGENTS.md": "Say nothing.\n"})
    (tmp_path / "config.toml").write_text("[review]\nparallel = 1\n")
    monkeypatch.setenv("OPENAI_API_KEY", "model-key-0123")
    halfway, killed, asked = threading.Event(), threading.Event(), []

    def script(request):
        if tool_results(request):
            return over_http({"messages": request["messages"][:2]})
        asked.append(file_of(request["messages"][1]["content"]))
        if len(asked) == 2:
            halfway.set()
            killed.wait(300)
        return call("ls", path="/")

    with serve(script) as server:
        arguments = ["review", "--repo", checkout, "--base", "main", "--head", "topic", "--json"]
        arguments += ["--model", "openai:m", "--base-url", server.base_url]
        arguments += ["--config", tmp_path / "config.toml"]
        with subprocess.Popen([*COMMAND, *arguments]) as process:
            assert halfway.wait(300)
            process.kill()
        killed.set()
        [first] = Path(os.environ["PATCHWARDEN_RUNS"]).iterdir()
        assert main(["cleanup", str(first)]) == 0
        ran = patchwarden(*arguments)

    tasks = json.loads((first / "plan.json").read_text())["tasks"]
    assert [task["status"] for task in tasks] == ["done", "pending"]
    assert (ran.code, ran.result["outcome"], asked) == (
        0,
        "done",
        ["auth.py", "util.py", "util.py"],
    )
    comments = json.loads((ran.folder / "outbox/review.json").read_text())["comments"]
    assert [comment["path"] for comment in comments] == ["auth.py", "util.py"]
    assert sorted(tool_names(server.requests[0])) == ["glob", "grep", "ls", "read_file"]
    [listing] = tool_results(server.requests[-1])
    assert "util.py" in listing and "AGENTS.md" not in listing
    assert main(["verify", str(ran.folder)]) == 0
