"""Keeping raw evidence out of the model's words, which are published."""

from patchwarden.records.incident import Incident

_PASSAGE = 80
"""Anything shorter may be quoted: a diagnosis has to be able to name an error."""


def unquoted(text: str, incident: Incident) -> str:
    """Replace each passage that only the evidence holds by a pointer to it."""
    public = f"{incident.title}\n{incident.body}"
    kept, start = [], 0
    while start < len(text):
        passage = text[start : start + _PASSAGE]
        item = None
        if len(passage) == _PASSAGE and passage not in public:
            item = next((item for item in incident.evidence if passage in item.text), None)
        end = start + (_PASSAGE if item else 1)
        while item and end < len(text) and text[start : end + 1] in item.text:
            end += 1
        kept.append(f"[see {item.id}]" if item else text[start])
        start = end
    return "".join(kept)
