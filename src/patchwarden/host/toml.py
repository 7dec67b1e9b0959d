"""Reading TOML that may be made to exhaust its reader."""

import re
import tomllib
from typing import Any

_MOST_DOTS = 64
# The parser's time and memory grow with the square of a key's length.
_LONG_KEY = re.compile(
    rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{_MOST_DOTS}}}"""
)


def load_toml(text: str) -> dict[str, Any]:
    """Raise `ValueError` for whatever cannot be read."""
    if found := _LONG_KEY.search(text):
        line = text.count("\n", 0, found.start()) + 1
        raise ValueError(f"a key has {_MOST_DOTS} dots or more (at line {line})")
    try:
        return tomllib.loads(text)
    except RecursionError as error:
        raise ValueError("it is nested too deeply") from error
