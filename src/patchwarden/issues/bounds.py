"""Cutting text that is too long."""

import re

_GAP = "\n[…]\n"
_ERROR = re.compile(r"Traceback|[a-z]Error\b|Exception\b|\b(?:ERROR|FATAL|panic|stack)")


def without_middle(text: str, limit: int) -> str:
    """Keep both ends, and the first error between them.

    A report opens with the symptom, and pasted output ends with the error.
    """
    if len(text) <= limit:
        return text
    third = (limit - 2 * len(_GAP)) // 3
    if error := _ERROR.search(text, third, len(text) - third):
        start = min(max(third, error.start() - third // 3), len(text) - 2 * third)
        return _GAP.join((text[:third], text[start : start + third], text[-third:]))
    half = (limit - len(_GAP)) // 2
    return text[:half] + _GAP + text[-half:]
