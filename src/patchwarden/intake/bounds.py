"""Cutting text that is too long."""

_GAP = "\n[…]\n"


def without_middle(text: str, limit: int) -> str:
    """Keep both ends: a report opens with the symptom, and pasted output ends with the error."""
    if len(text) <= limit:
        return text
    half = (limit - len(_GAP)) // 2
    return text[:half] + _GAP + text[-half:]
