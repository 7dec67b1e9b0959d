"""Which functions a file declares, and which of them a patch changes."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator

from patchwarden.host.tokens import Token, text_at
from patchwarden.policy.syntax.python import Function, shape
from patchwarden.policy.syntax.source import Source


def declared_functions(tokens: list[Token]) -> Iterator[tuple[int, str]]:
    """Yield the line and name of each `function f`, `func f` and `f = (...) =>`."""
    for index, token in enumerate(tokens):
        after = [text_at(tokens, index + step) for step in (1, 2, 3)]
        is_value = after[0] in ("=", ":") and (
            after[1] in ("function", "async", "func", "(") or after[2] == "=>"
        )
        if token.kind == "name" and (
            is_value or text_at(tokens, index - 1) in ("function", "func")
        ):
            yield token.line, token.text


def changed_functions(old: Source, new: Source, added_lines: Iterable[int]) -> set[str]:
    known = {shape(node) for node in old.module.nodes if isinstance(node, Function)}
    functions = (node for node in new.module.nodes if isinstance(node, Function))
    names = {function.name for function in functions if shape(function) not in known}
    # Tokens do not say where a function ends, so a line counts for the last one begun.
    declared = list(declared_functions(new.tokens))
    places = (bisect_right(declared, line, key=lambda pair: pair[0]) for line in added_lines)
    return names | {declared[place - 1][1] for place in places if place}
