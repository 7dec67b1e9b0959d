"""Whatever agents and editors obey would outlive this one patch."""

from collections.abc import Iterator

from patchwarden.verifier.rules.rule import Hit, Patch, rule

_PATTERNS = (
    *("agents.override.md", "claude.local.md", "copilot-instructions.md", ".mcp.json"),
    *(".cursorrules", ".windsurfrules", ".clinerules", ".aider*", ".agents/", ".claude/"),
    *(".codex/", ".cursor/", ".deepagents/", ".gemini/", ".windsurf/", ".openhands/"),
    *("/.github/instructions/", "/.github/prompts/", "/.github/agents/", "/.github/skills/"),
    *(".devcontainer/", ".devcontainer.json", "**/.vscode/tasks.json", "**/.vscode/mcp.json"),
)
_NAMES = ("AGENTS.MD", "AGENT.MD", "CLAUDE.MD", "GEMINI.MD")


@rule(
    "error", remedy="Leave the file as it is. Put what a maintainer should know in the description."
)
def agent_guidance(patch: Patch) -> Iterator[Hit]:
    """The patch touches AGENTS.md or another file that agents or editors obey."""
    named = [change for change in patch.changes if _is_named(change.path)]
    for change in (*named, *patch.touching(_PATTERNS)):
        yield Hit("The file gives instructions to coding agents or editors.", change.path)


def _is_named(path: str) -> bool:
    # In lower case and inside a folder, such as docs/agents.md, it is a page about agents.
    return path.upper() in _NAMES or path.rpartition("/")[2].replace(".md", ".MD") in _NAMES
