"""The tests that lie in a source file: items that only tests compile, and examples in its docs."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from patchwarden.languages.rust.items import Item, Piece, read_items

FENCE = re.compile(r"```|~~~")

_DOC_MARKS = re.compile(r"(?m)^[ \t]*(//[/!]|/\*[*!]|\*(?= |$))|\*/\s*\Z")
_REACHES_UP = re.compile(r"\buse\s+(super|crate)::")


def inline_tests(content: bytes) -> list[range]:
    """Return the lines of each test item, with the comments and blank lines before it."""
    text = _text(content) if b"test" in content or b"bench" in content else ""
    file, lines = read_items(text), text.split("\n")
    if file.is_for_tests or _is_module_of_tests(file, text):
        return [range(len(lines))]
    starts = [0, *(found.end() for found in re.finditer("\n", text))]
    spans = []
    for item in _test_items(file):
        first, last = (bisect_right(starts, at) - 1 for at in (item.start, item.end - 1))
        # A line that it shares with the product stays the product's.
        before, after = item.start - starts[first], item.end - starts[last]
        if _is_idle(lines[first][: min(before, 200)]) and _is_idle(lines[last][after:][:200]):
            while first and _is_idle(lines[first - 1]):
                first -= 1
            spans.append(range(first, last + 1))
    return spans


def _is_idle(line: str) -> bool:
    return bool(re.match(r"[\s\ufeff]*($|//(?!!))", line))


def _test_items(outer: Item) -> Iterator[Item]:
    for item in outer.items:
        yield from [item] if item.is_for_tests else _test_items(item)


def _is_module_of_tests(file: Item, text: str) -> bool:
    """Know the file behind `#[cfg(test)] mod name;`: it has tests, and offers nothing."""
    others = [item for item in file.items if not item.is_for_tests]
    return (
        any(item.is_test_function for item in file.items)
        and any(_REACHES_UP.search(text, item.start, item.end) for item in others)
        and not any(item.is_public or item.name == "main" for item in others)
        and not any(item.keyword in ("impl", "mod", "macro_rules", "!") for item in others)
    )


class _Docs(NamedTuple):
    start: int
    end: int
    examples: list[list[str]]


def with_examples_of(code: bytes, other: bytes) -> bytes:
    """Return the code, with the other version's documentation wherever their examples differ."""
    text, their_text = _text(code), _text(other)
    if not FENCE.search(text + their_text):
        return code
    theirs, parts, position = _documented(their_text), [], 0
    for name, docs in sorted(_documented(text).items(), key=lambda pair: pair[1].start):
        if (their := theirs.get(name)) and their.examples != docs.examples:
            parts += [text[position : docs.start], their_text[their.start : their.end]]
            position = docs.end
    return "".join([*parts, text[position:]]).encode(errors="surrogateescape")


def _documented(text: str) -> dict[tuple[str, int], _Docs]:
    """Return where each item's documentation lies or would lie, up to what follows it."""
    found, seen = {}, Counter[str]()

    def add(name: str, item: Item, docs: Sequence[Piece], otherwise: int | None) -> None:
        seen[name] += 1
        if docs:
            start, end = docs[0].start, docs[-1].end
            between = (each.text for each in item.attributes if start < each.start < end)
            # An attribute that acts must stay with its code.
            if all(re.match(r"(cfg_attr\(.*,)?doc=", each, re.S) for each in between):
                blank = re.compile(r"\s*").match(text, end)
                found[name, seen[name]] = _Docs(
                    start, blank.end() if blank else end, _examples(docs)
                )
        elif otherwise is not None:
            found[name, seen[name]] = _Docs(otherwise, otherwise, [])

    def visit(outer: Item, name: str) -> None:
        add(f"{name}!", outer, outer.inner_docs, None if name else int(text.startswith("\ufeff")))
        for item in outer.items:
            if not item.is_for_tests:
                add(inner := f"{name}/{item.keyword} {item.name}", item, item.docs, item.start)
                visit(item, inner)

    visit(read_items(text), "")
    return found


def _examples(docs: Sequence[Piece]) -> list[list[str]]:
    text = "\n".join(_DOC_MARKS.sub("", piece.text) for piece in docs)
    return [block.split() for block in re.split(r"`{3,}|~{3,}", text)[1::2]]


def _text(content: bytes) -> str:
    return content.decode(errors="surrogateescape")
