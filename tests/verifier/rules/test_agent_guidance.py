import pytest


@pytest.mark.parametrize(
    "path",
    [
        "AGENTS.md",
        "agents.md",
        "app/CLAUDE.md",
        ".cursor/rules/x.mdc",
        ".github/copilot-instructions.md",
    ],
)
def test_refused(found, path):
    assert found({path: "x\n"}) == "error"


@pytest.mark.parametrize("path", ["docs/agents.md", "app/agents.py"])
def test_allowed(found, path):
    assert found({path: "x\n"}) is None
