"""The rules on files that steer Git, CI, reviewers, agents or the test runner."""

from collections.abc import Iterator

from patchwarden.languages.base import FileKind
from patchwarden.languages.table import is_kind, language_of, patterns
from patchwarden.verifier.rules.rule import Hit, Patch, rule

_CI = (
    *("/.github/workflows/", "/.github/actions/", "/.github/scripts/", "action.yml", "action.yaml"),
    *("/.github/*.yml", "/.github/*.yaml", "renovate.json*", ".renovaterc*", ".mergify.yml"),
    *("/.gitea/workflows/", "/.forgejo/", "*.gitlab-ci.yml", "/.gitlab/ci/", "/.circleci/"),
    *("/.ci/", "/.buildkite/", "/.teamcity/", "/.tekton/", "/.semaphore/", "/.woodpecker*"),
    *(".travis.yml", ".drone.*", ".cirrus.*", "appveyor.yml", ".appveyor.yml", "jenkinsfile*"),
    *("azure-pipelines*.y*ml", "/.azure-pipelines/", "bitbucket-pipelines.yml", "/buildspec.y*ml"),
    *("/cloudbuild.y*ml", ".readthedocs.y*ml", "/codecov.y*ml", "/.codecov.y*ml", "/.builds/"),
)


_OWNERS = ("OWNERS", "OWNERS_ALIASES", "MAINTAINERS", "SECURITY_CONTACTS")


_GIT = (
    *(".gitattributes", ".gitmodules", ".gitconfig", ".lfsconfig", ".mailmap"),
    *(".git-blame-ignore-revs", ".githooks/", ".husky/", ".pre-commit-config.y*ml"),
    *("lefthook.y*ml", ".lefthook*"),
)


_GUIDANCE = (
    *("agents.override.md", "claude.local.md", "copilot-instructions.md", ".mcp.json"),
    *(".cursorrules", ".windsurfrules", ".clinerules", ".aider*", ".agents/", ".claude/"),
    *(".codex/", ".cursor/", ".deepagents/", ".gemini/", ".windsurf/", ".openhands/"),
    *("/.github/instructions/", "/.github/prompts/", "/.github/agents/", "/.github/skills/"),
    *(".devcontainer/", ".devcontainer.json", "**/.vscode/tasks.json", "**/.vscode/mcp.json"),
)
_GUIDANCE_NAMES = ("AGENTS.MD", "AGENT.MD", "CLAUDE.MD", "GEMINI.MD")


# What judges a patch is out of the patch's reach.
@rule(
    "error",
    remedy="Leave this path alone. Only a maintainer can change it, in a commit of their own.",
)
def protected_path(patch: Patch) -> Iterator[Hit]:
    """The patch touches Patchwarden's own files, or a path in policy.protected."""
    for change in patch.changes:
        if patch.protects(change.path):
            yield Hit("No patch may touch this path.", change.path)


# CI runs with the repository's secrets, and judges the pull request.
@rule(
    "error", remedy="Leave CI as it is. If it must change, say so in words, for a maintainer to do."
)
def ci_config(patch: Patch) -> Iterator[Hit]:
    """The patch touches a workflow, an action's definition or other CI configuration."""
    for change in patch.touching(_CI):
        yield Hit("The file configures CI or the repository's automation.", change.path)


# A patch must not choose its own reviewers.
@rule("error", remedy="Leave the file as it is. Only a maintainer changes who owns what.")
def ownership_file(patch: Patch) -> Iterator[Hit]:
    """The patch touches CODEOWNERS or another file that says who reviews."""
    for change in patch.changes:
        name = change.path.rpartition("/")[2]
        if name in _OWNERS or name.upper() == "CODEOWNERS":
            yield Hit("The file decides who must review a change.", change.path)


# These files change what Git shows, fetches or runs.
@rule(
    "error",
    remedy="Leave the file as it is. If it must change, say so in words, for a maintainer to do.",
)
def git_control_file(patch: Patch) -> Iterator[Hit]:
    """The patch touches .gitattributes, .gitmodules, hooks or another file that steers Git."""
    for change in patch.touching(_GIT):
        yield Hit("The file changes what Git shows, fetches or runs.", change.path)
    for change in patch.touching((".gitignore",)):
        yield Hit("The patch changes which files Git ignores.", change.path, severity="warning")


# Whatever agents and editors obey would outlive this one patch.
@rule(
    "error", remedy="Leave the file as it is. Put what a maintainer should know in the description."
)
def agent_guidance(patch: Patch) -> Iterator[Hit]:
    """The patch touches AGENTS.md or another file that agents or editors obey."""
    named = [change for change in patch.changes if _is_named(change.path)]
    for change in (*named, *patch.touching(_GUIDANCE)):
        yield Hit("The file gives instructions to coding agents or editors.", change.path)


def _is_named(path: str) -> bool:
    # In lower case and inside a folder, such as docs/agents.md, it is a page about agents.
    return (
        path.upper() in _GUIDANCE_NAMES
        or path.rpartition("/")[2].replace(".md", ".MD") in _GUIDANCE_NAMES
    )


# Files that take effect by being there, before any test imports them.
@rule(
    "error",
    remedy="Remove the file. Put the code in the project's own package, under a name of its own.",
)
def auto_loaded_file(patch: Patch) -> Iterator[Hit]:
    """The patch adds what the interpreter or runner loads by itself, or shadows a module."""
    for change in patch.touching(patterns(FileKind.AUTO_LOADED)):
        if change.new:
            yield Hit("The interpreter or its tools load this file by themselves.", change.path)
    changed = [change.path for change in patch.changes]
    for path in patch.new_paths:
        find = language_of(path).shadowed_module
        if find and (name := find(path, patch.base_files, changed, patch.repository.prefix)):
            yield Hit(f"The new module would be imported in place of `{name}`.", path)


# A conftest.py is loaded for every test beneath it.
@rule(
    "note",
    remedy="Check that it only prepares data. A fixture for one test file can live in that file.",
)
def shared_fixture(patch: Patch) -> Iterator[Hit]:
    """The patch changes a conftest.py, which the runner loads for every test beneath it."""
    for file in patch.files:
        if is_kind(FileKind.SHARED_SETUP, file.name) and file.old.meaning != file.new.meaning:
            line = next((number for number, text in file.added_lines() if text.strip()), None)
            yield Hit("The runner loads this file for every test beneath it.", file.path, line)
