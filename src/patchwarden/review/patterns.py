"""Gitignore patterns that can overrule a built-in rule, either way."""

from functools import cache

from pathspec import GitIgnoreSpec


def overruled(default: bool, patterns: tuple[str, ...], path: str) -> bool:
    """Return True for a path that the patterns select, False for one that `!` takes back."""
    said = _compiled(patterns).check_file(path).include
    return default if said is None else said


@cache
def _compiled(patterns: tuple[str, ...]) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(patterns)
