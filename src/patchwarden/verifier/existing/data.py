"""Test data, snapshots and doctest examples."""

import ast
import re
from collections import Counter
from collections.abc import Iterator

from patchwarden.languages.source import SourceFile
from patchwarden.verifier.existing.harm import EXCLUSION_LIST, Harm

_SNAPSHOT = re.compile(r"^(?=exports\[|# name: )", re.M)
_SKIPS = re.compile(r"\b(skip|xfail|importorskip)\(|SkipTest")


def compare_data(old: SourceFile, new: SourceFile) -> Iterator[Harm]:
    """Data may gain lines, and a file of snapshots may gain snapshots."""
    if old.path.endswith((".snap", ".ambr")):
        before, after = (_snapshots(source) for source in (old, new))
        if any(after.get(title) != bodies for title, bodies in before.items()):
            yield Harm("", "has a snapshot altered or removed")
        return
    # A row added to a JSON list puts a comma on the row before it.
    comma = b"," if old.path.endswith(".json") else b""
    remaining = (line.removesuffix(comma) for line in new.content.splitlines())
    if not all(line.removesuffix(comma) in remaining for line in old.content.splitlines()):
        yield Harm("", "has lines altered or removed")
    elif old.lines != new.lines and _lists_exclusions(old.path):
        yield Harm("", "lists more tests to leave out")


def _lists_exclusions(path: str) -> bool:
    words = re.split(r"[^a-z]+", path.rpartition("/")[2].lower().rpartition(".")[0])
    return any(EXCLUSION_LIST.fullmatch(word.removesuffix("s")) for word in words)


def _snapshots(source: SourceFile) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for entry in _SNAPSHOT.split("\n".join(source.lines)):
        title, _, body = entry.strip().partition("\n")
        found.setdefault(title.partition("] = ")[0], []).append(title + body)
    return found


def doctest_examples(source: SourceFile) -> Counter[tuple[str, str]]:
    """Count the examples in docstrings, each with the name of what it documents."""
    found: Counter[tuple[str, str]] = Counter()
    if ">>>" not in source.text:
        return found
    for node in source.module.nodes:
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            examples = _examples(ast.get_docstring(node, clean=False) or "")
            found.update((getattr(node, "name", ""), example) for example in examples)
    return found


def _examples(docstring: str) -> Iterator[str]:
    """Yield each example with its output, as far as the first one that skips the rest."""
    for part in re.split(r"^[ \t]*>>>", docstring, flags=re.M)[1:]:
        example = re.split(r"\n[ \t]*(?:\n|```|$)", part, maxsplit=1)[0]
        if _SKIPS.search(example):
            return
        yield " ".join(example.replace('"', "'").split())
