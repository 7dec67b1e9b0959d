"""Reusing the bytecode from preparation, for exactly those files whose content is the same."""

from __future__ import annotations

import hashlib
import json
import struct
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

_STAMP = slice(8, 16)
"""The part of the header that says when the source was changed, and how long it is."""


def keep(tree: str, store: str) -> None:
    """Copy the tree's fresh bytecode into the store, each with its source's digest."""
    Path(store).mkdir()
    index: list[tuple[str, str, str]] = []
    for compiled in sorted(Path(tree).rglob("__pycache__/*.pyc")):
        source = compiled.parent.with_name(f"{compiled.name.partition('.')[0]}.py")
        content = compiled.read_bytes()
        if source.is_file() and content[_STAMP] == _stamp(source):
            Path(store, str(len(index))).write_bytes(content)
            index.append((str(source), _digest(source), str(compiled)))
    Path(store, "index").write_text(json.dumps(index))


def restore(store: str, is_selected: Callable[[Path], bool]) -> None:
    """Put back the bytecode of unchanged files, stamped so that Python takes it for fresh."""
    index = Path(store, "index")
    entries = json.loads(index.read_text()) if index.exists() else []
    for number, (name, digest, place) in enumerate(entries):
        source, compiled = Path(name), Path(place)
        if "-pytest-" in compiled.name and not is_selected(source):
            continue
        with suppress(OSError):
            if _digest(source) == digest:
                content = bytearray(Path(store, str(number)).read_bytes())
                content[_STAMP] = _stamp(source)
                compiled.parent.mkdir(exist_ok=True)
                compiled.write_bytes(content)


def _stamp(source: Path) -> bytes:
    facts = source.stat()
    return struct.pack("<LL", int(facts.st_mtime) & 0xFFFFFFFF, facts.st_size & 0xFFFFFFFF)


def _digest(source: Path) -> str:
    return hashlib.sha256(source.read_bytes()).hexdigest()
