"""Two versions of a file without the functions that they share, which are most of a large one."""

import re
from collections import Counter
from dataclasses import replace

from patchwarden.languages.syntax import Grammar, ParseLimit
from patchwarden.languages.table import language_of, syntax_of

_MAX_DEPTH = 8
_Function = tuple[bytes, int, int]
"""Its text, and where its body starts and ends."""


def without_shared(path: str, old: str, new: str) -> tuple[str, str]:
    """Empty the body of each function that is the same in both. Every line keeps its number."""
    grammar, query = syntax_of(path.lower()), language_of(path).vocabulary.bodies
    if not (old and new and query and isinstance(grammar, Grammar)):
        return old, new
    sides = old.encode(errors="replace"), new.encode(errors="replace")
    try:
        found = [_functions(replace(grammar, query=query), side) for side in sides]
    except ParseLimit:
        return old, new
    before, after = (Counter(text for text, _, _ in each) for each in found)
    shared = {text for text, count in before.items() if after[text] == count}
    return _emptied(sides[0], found[0], shared), _emptied(sides[1], found[1], shared)


def _functions(grammar: Grammar, content: bytes) -> list[_Function]:
    bodies = (found["body"][0] for found in grammar.parse(content)[1])
    spans = sorted((*body.byte_range, (body.parent or body).start_byte) for body in bodies)
    outer, found = list[int](), []
    for start, end, head in spans:
        outer = [each for each in outer if each > start]
        # The depth is bounded, since each level holds the text of all within it.
        if len(outer) < _MAX_DEPTH:
            found.append((content[head:end], start, end))
            outer.append(end)
    return found


def _emptied(content: bytes, functions: list[_Function], shared: set[bytes]) -> str:
    pieces, position = [], 0
    for text, start, end in functions:
        if text in shared and start >= position:
            breaks = re.sub(rb"[^\n]+", b"", content[start:end])
            is_braced = content.startswith(b"{", start) and content.endswith(b"}", 0, end)
            pieces += [content[position:start], b"{%b}" % breaks if is_braced else b"0" + breaks]
            position = end
    return b"".join([*pieces, content[position:]]).decode(errors="replace")
