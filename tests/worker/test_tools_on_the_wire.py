"""The tools and their whole results, as a provider gets them."""

import pytest

from tests.support.scripted_openai import call, in_order, say, serve


@pytest.mark.slow
def test_the_model_gets_a_bounded_search_and_word_of_a_syntax_error(harness, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    script = in_order(
        call("write_file", file_path="wide.py", content=f"({'w' * 400}\n" * 300),
        call("grep", pattern="(w"),
        say("Done."),
    )
    with serve(script) as server:
        harness.agent(model="openai:m", base_url=server.base_url).edit(harness.brief())
    written, found = (m["content"] for m in server.requests[-1]["messages"] if m["role"] == "tool")
    offered = {t["function"]["name"]: t["function"] for t in server.requests[0]["tools"]}
    assert "context" in offered["grep"]["parameters"]["properties"]
    assert offered["grep"]["parameters"]["required"] == ["pattern"]
    assert "several edits to a file" in offered["edit_file"]["description"]
    assert "now has a syntax error" in written
    assert len(found) < 81_000
    assert found.endswith(f" ({'w' * 400}\n[There is more. Narrow the pattern, path or glob.]")
