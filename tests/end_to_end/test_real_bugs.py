"""Real bugs in real packages, through `run`, with the real OpenAI client and a scripted server."""

import json
import subprocess
import sys

import pytest

from tests.support.cli import leftovers, patchwarden, text_of
from tests.support.repos import ROOT, git
from tests.support.scripted_openai import call, say, serve, tool_names, tool_results
from tests.support.tools import FULL_STACK

pytestmark = [pytest.mark.engine, pytest.mark.fresh, pytest.mark.slow]

BUGS = ROOT / "benchmarks/bugs"
SECRETS = {"OPENAI_API_KEY": "model-key-5521", "GITHUB_TOKEN": "write-token-8830"}


def real_fix(folder):
    """Return the tree that the real fix gives, and its files."""
    git(folder, "clone", "--quiet", "repo", "fixed")
    fixed = folder / "fixed"
    git(fixed, "apply", "--index", "../fix.patch")
    paths = git(fixed, "diff", "--cached", "--name-only").split("\n")
    return git(fixed, "write-tree"), [(path, (fixed / path).read_text()) for path in paths]


def snapshot(repo):
    return {path: path.is_file() and path.read_bytes() for path in repo.rglob("*")}


@pytest.mark.parametrize(
    "name",
    [
        "parse-short-fractional-seconds",
        pytest.param("validators-public-ipv4-rejected", marks=FULL_STACK),
        pytest.param("humanize-fractional-bytes", marks=FULL_STACK),
    ],
)
def test_a_real_bug_is_verified_with_the_tree_of_its_real_fix(name, tmp_path):
    subprocess.run([sys.executable, BUGS / "materialize.py", BUGS / name, tmp_path], check=True)
    tree, files = real_fix(tmp_path)
    before = snapshot(tmp_path / "repo")

    def script(request):
        left = files[len(tool_results(request)) :]
        return (
            call("write_file", file_path=left[0][0], content=left[0][1]) if left else say("Done.")
        )

    with serve(script) as server:
        ran = patchwarden(
            *("run", "--repo", tmp_path / "repo", "--issue", tmp_path / "issue.md", "--json"),
            *("--model", "openai:some-model", "--base-url", server.base_url),
            **SECRETS,
        )
    assert (ran.result["outcome"], ran.result["tree"]) == ("verified", tree), ran.stdout
    assert set(server.paths) == {"/v1/chat/completions"}
    assert len(tool_names(server.requests[0])) == 6
    request = json.loads((ran.folder / "outbox/pull-request.json").read_text())
    assert (request["draft"], request["base"]) == (True, "main")
    assert snapshot(tmp_path / "repo") == before
    assert leftovers(ran.folder) == []
    everything = ran.stdout + ran.stderr + text_of(ran.folder) + json.dumps(server.requests)
    assert not any(value in everything for value in SECRETS.values())
