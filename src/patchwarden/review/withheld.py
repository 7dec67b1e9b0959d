"""What no worker may see: our configuration, and a pull request's own orders to agents."""

from collections.abc import Collection

from patchwarden.config.settings import CONFIG_PATH
from patchwarden.host.path_rules import matches
from patchwarden.review.changes import Comparison

CONFIGURATION = "Patchwarden's configuration, which the model never sees"
INSTRUCTIONS = "instructions for agents, which the model never sees"

_AGENT_FILES = (
    *("AGENTS.md", "AGENT.md", "CLAUDE.md", "GEMINI.md", "/agents.md", "/claude.md"),
    *("AGENTS.override.md", "CLAUDE.local.md", "copilot-instructions.md"),
    *(".cursorrules", ".windsurfrules", ".clinerules", "/.github/instructions/"),
    *(".agents/", ".claude/", ".codex/", ".cursor/", ".deepagents/", ".gemini/", ".windsurf/"),
)


def withheld(comparison: Comparison, base_tree: str, hidden: Collection[str]) -> dict[str, str]:
    """Return the reason by path. `hidden` names files of the trusted `base_tree`."""
    trusted = comparison.repository.files(base_tree)
    secret_blobs = {trusted[path].blob for path in hidden if trusted[path].size}
    reasons = dict.fromkeys((*hidden, CONFIG_PATH), CONFIGURATION)
    for change in comparison.changes.values():
        # Neither a new name nor a copy brings a hidden file into view.
        if change.old_path in reasons or any(side.blob in secret_blobs for side in change.sides):
            reasons[change.path] = CONFIGURATION
        elif matches(_AGENT_FILES, change.path):
            reasons[change.path] = INSTRUCTIONS
    return reasons
