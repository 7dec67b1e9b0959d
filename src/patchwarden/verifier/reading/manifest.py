"""Settings files, flattened so that two versions can be compared key by key."""

import configparser
import json
import tomllib
from collections.abc import Iterator

from patchwarden.languages.python import PYTHON
from patchwarden.languages.syntax import MAX_CODE_BYTES
from patchwarden.verifier.reading.python import shape
from patchwarden.verifier.reading.source import Source

_MAX_DEPTH = 6
_MAX_LINE = 4000


def changed_keys(old: Source, new: Source) -> list[str] | None:
    """Return the dotted keys whose values differ, or None if either version cannot be read."""
    try:
        before, after = (dict(_flat("", _load(source), 0)) for source in (old, new))
    except (ValueError, RecursionError, configparser.Error):
        return None
    return sorted(key for key in {*before, *after} if before.get(key) != after.get(key))


def flattened(source: Source) -> dict[str, str]:
    """Return each value as JSON, by its dotted key; nothing if the file cannot be read."""
    try:
        return dict(_flat("", _load(source), 0))
    except (ValueError, RecursionError, configparser.Error):
        return {}


def same_meaning(old: Source, new: Source) -> bool:
    """Say whether two versions of code or settings differ only in comments and layout."""
    if not (old.content and new.content and old.is_readable and new.is_readable):
        return False
    if new.language is PYTHON:
        return shape(old.module.tree) == shape(new.module.tree)
    if new.language:
        return [token.value for token in old.tokens] == [token.value for token in new.tokens]
    return changed_keys(old, new) == []


def _load(source: Source) -> object:
    name = source.path.lower()
    if not source.content:
        return {}
    if len(source.content) > MAX_CODE_BYTES:
        raise ValueError("too large")
    if name.endswith(".json"):
        return json.loads(source.text)
    # Both other parsers take quadratic time over one long line.
    if any(len(line) > _MAX_LINE for line in source.lines):
        raise ValueError("a line is too long")
    if name.endswith(".toml"):
        return tomllib.loads(source.text)
    # [DEFAULT] is read as a section like any other, so that a change to it is seen.
    parser = configparser.ConfigParser(interpolation=None, default_section="\0")
    parser.read_string(source.text)
    return {section: dict(parser[section]) for section in parser.sections()}


def _flat(key: str, value: object, depth: int) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict) and depth < _MAX_DEPTH and (value or not key):
        for name, inner in value.items():
            # A dot inside a name must not make it pass for a nested key.
            step = name.replace(".", "/")
            yield from _flat(f"{key}.{step}" if key else step, inner, depth + 1)
    else:
        yield key, json.dumps(value, sort_keys=True, default=str)
