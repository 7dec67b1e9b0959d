"""Which file holds each module of a target, since a test's name tells only its module."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from patchwarden.host.repository import EXECUTABLE, FILE
from patchwarden.host.text import to_text
from patchwarden.languages.project import ProjectFolder, is_within
from patchwarden.languages.rust.inline import FENCE
from patchwarden.languages.rust.items import Item, read_items
from patchwarden.languages.rust.manifests import join

ModulePath = tuple[str, ...]

_PATH = re.compile(r'(?:^|,)path="([^"]*)"')
_INCLUDED = re.compile(r'"(?:[^"\n]*/)?([^"/\n]+\.(?:md|rs))"')
_MOST_MODULES = 20_000
_MOST_KEPT = 50_000


@dataclass(frozen=True)
class Facts:
    """The little that is kept of a file."""

    modules: tuple[tuple[ModulePath, tuple[str, ...], tuple[str, ...]], ...] = ()
    """For each `mod name;`: its path in the file, the folders of the modules around it, and what
    its `path` attributes say."""
    functions: frozenset[ModulePath] = frozenset()
    has_tests: bool = False
    calls_macros: bool = False
    """They may make tests, or modules."""
    has_examples: bool = False
    included: frozenset[str] = frozenset()
    """The names of the Rust and Markdown files that its strings name."""
    has_prelude: bool = True


_KNOWN: dict[str, Facts] = {}
"""By blob: the trees of one proof share nearly all their files."""


@dataclass(frozen=True)
class Sources:
    """The Rust files of one package."""

    top: ProjectFolder
    folder: str

    def facts(self, path: str) -> Facts:
        if path not in self.own and path in self.top.files:
            self.own.update(self._read([path]))
        return self.own.get(path, Facts())

    @cached_property
    def own(self) -> dict[str, Facts]:
        paths = (path for path in self.top.files if path.endswith(".rs"))
        return self._read([path for path in paths if is_within(path, self.folder)])

    def _read(self, paths: list[str]) -> dict[str, Facts]:
        entries = {path: self.top.files[path] for path in paths}
        blobs = {p: entry.blob for p, entry in entries.items() if entry.mode in (FILE, EXECUTABLE)}
        found = {}
        for blob in blobs.values():
            with suppress(KeyError):
                found[blob] = _KNOWN[blob]
        if new := sorted(set(blobs.values()) - found.keys()):
            found |= zip(new, map(_facts, self.top.repository.blobs(new)), strict=True)
            if len(_KNOWN) > _MOST_KEPT:
                _KNOWN.clear()
            _KNOWN.update(found)
        return {path: found[blob] for path, blob in blobs.items()}

    def modules(self, root: str) -> Mapping[ModulePath, str]:
        """Return the file of each module that has one. Of a platform's several, Linux's."""
        found: dict[ModulePath, str] = {(): root}
        pending: list[tuple[ModulePath, str, tuple[str, ...]]]
        pending = [((), posixpath.dirname(root), (root,))]
        for outer, below, chain in pending:
            for inner, folders, given in self.facts(chain[-1]).modules:
                inside = join(below, *folders)
                start = inside if folders else posixpath.dirname(chain[-1])
                usual = [join(inside, f"{inner[-1]}{end}") for end in (".rs", "/mod.rs")]
                choices = [*(join(start, path) for path in given), *usual]
                file = next((p for p in choices if p in self.top.files and p not in chain), None)
                if file and (*outer, *inner) not in found and len(found) < _MOST_MODULES:
                    found[*outer, *inner] = file
                    folder = (
                        file.removesuffix(".rs") if file == usual[0] else posixpath.dirname(file)
                    )
                    pending.append(((*outer, *inner), folder, (*chain, file)))
        return found


def _facts(content: bytes) -> Facts:
    text = to_text(content, errors="replace")
    file = read_items(text)
    items = list(file.walk())
    docs = (piece for item in items for piece in (*item.docs, *item.inner_docs, *item.attributes))
    return Facts(
        modules=tuple(sorted(_declared(file, (), ()), key=lambda each: _is_foreign(*each[2][:1]))),
        functions=frozenset(_functions(file, ())),
        has_tests=any(item.is_for_tests for item in items),
        calls_macros=any(item.keyword == "!" for item in items),
        has_examples=bool(FENCE.search(text))
        or any("    " in p.text or "doc=" in p.text for p in docs),
        included=frozenset(_INCLUDED.findall(text)),
        has_prelude=all(each.text != "no_implicit_prelude" for each in file.attributes),
    )


def _is_foreign(path: str = "") -> bool:
    return bool(re.search(r"windows|macos|darwin|wasm|wasi|bsd", path))


def _declared(
    outer: Item, names: ModulePath, folders: tuple[str, ...]
) -> Iterator[tuple[ModulePath, tuple[str, ...], tuple[str, ...]]]:
    for item in outer.items:
        given = [path for each in item.attributes for path in _PATH.findall(each.text)]
        if item.keyword != "mod":
            yield from _declared(item, names, folders)
        elif item.has_body:
            yield from _declared(item, (*names, item.name), (*folders, *(given[:1] or [item.name])))
        else:
            yield (*names, item.name), folders, tuple(sorted(given, key=_is_foreign))


def _functions(outer: Item, names: ModulePath) -> Iterator[ModulePath]:
    for item in outer.items:
        if item.is_test_function:
            yield (*names, item.name)
        yield from _functions(item, (*names, item.name) if item.keyword == "mod" else names)
