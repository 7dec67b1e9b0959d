"""The code that a report is about, and the tests that use it: where a worker should start."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from posixpath import basename, dirname
from typing import NamedTuple, TypeVar

from patchwarden.agent.prompts import LARGEST_FILE
from patchwarden.config.settings import Layout
from patchwarden.fixing.search import Query, Ranking, terms_in
from patchwarden.fixing.shortlist import shortlist
from patchwarden.host.repository import EXECUTABLE, FILE, Entry, Repository
from patchwarden.host.text import to_text
from patchwarden.issues.load import named_files
from patchwarden.languages.base import FileKind
from patchwarden.languages.passages import Passage, passages
from patchwarden.languages.roles import role_of
from patchwarden.languages.table import any_of, is_code, is_kind, runners

_NAMED_FILES, _LINES_AROUND = 5, 20
_SOURCES_READ, _PASSAGES = 10, 6
_TESTS_READ, _TEST_FILES, _TESTS_OF_A_FILE, _HEAD_LINES = 6, 2, 2, 20
_LONGEST_LINE = 300
# Code that is seldom what a report is about, though it has all the same words.
_ASIDE = re.compile(r"(^|/)_?(examples?|docs?|bench\w*|scripts?|samples?|demos?)/")
_IMPORT = re.compile(r"(import|from|use|using|package|#include)\b|.*\brequire\b")
_TEST_OPENINGS = (*(each.test_definition for each in runners()), r"@Test|#\[.*test|TEST(_F)?\(")
_TEST = re.compile(rf"^[ \t]*({any_of(_TEST_OPENINGS)})", re.M)
_LINE_END = re.compile(r"\r\n?")

_Key = TypeVar("_Key")


class _Place(NamedTuple):
    path: str
    passage: Passage


@dataclass(frozen=True)
class Excerpts:
    """One text for each file, the best first."""

    code: tuple[str, ...]
    tests: tuple[str, ...]


class Finder:
    """Searches the files that it is given, and reads no other."""

    def __init__(
        self, repository: Repository, files: Mapping[str, Entry], layout: Layout, query: Query
    ) -> None:
        self._layout, self._query = layout, query
        texts = {
            path: entry
            for path, entry in files.items()
            if entry.mode in (FILE, EXECUTABLE) and entry.size < LARGEST_FILE
        }
        self._named = dict(islice(named_files(query.text, texts).items(), _NAMED_FILES))
        code = {path: entry for path, entry in texts.items() if is_code(path)}
        paths = list(dict.fromkeys((*self._named, *shortlist(repository, code, query))))
        contents = zip(paths, repository.blobs(texts[path].blob for path in paths), strict=True)
        decoded = ((path, to_text(content, errors="replace")) for path, content in contents)
        self._texts = {path: _LINE_END.sub("\n", t) for path, t in decoded if "\0" not in t}
        self._split: dict[str, list[str]] = {}
        bags = {path: query.bag(text) for path, text in self._texts.items() if path in code}
        ranking = Ranking(query, bags.values())
        self._scores = {p: ranking.score(bag, _subject(p)) * _share(p) for p, bag in bags.items()}

    def excerpts(self, code_room: int, test_room: int) -> Excerpts:
        """Each room is a number of characters."""
        places = self._definitions()
        return Excerpts(
            self._shown([*self._pointed_at(), *places], code_room),
            self._shown(self._tests(places), test_room) if test_room else (),
        )

    def _pointed_at(self) -> Iterator[_Place]:
        """Yield the lines of a stack trace, and the start of a named file that is not code."""
        for path, line in self._named.items():
            if path in self._texts and (line or path not in self._scores):
                start = max(min(line or 0, len(self._lines(path))) - _LINES_AROUND - 1, 0)
                stop = min(start + 2 * _LINES_AROUND + 1, len(self._lines(path)))
                yield _Place(path, Passage(range(start, stop)))

    def _definitions(self) -> list[_Place]:
        matching = {p: score for p, score in self._scores.items() if score or p in self._named}
        files = self._best_files(matching, "source", _SOURCES_READ)
        scores = self._passages(files)
        namesakes = Counter(passage.name for _, passage in scores if passage.opens)
        for place in scores:
            name, query = place.passage.name, self._query
            named = 0.5 if name in query.names else 0.2 if name in query.words else 0
            scores[place] += named / (namesakes[name] or 1) ** 0.5 / (2 - place.passage.opens)
        scores = {
            place: score * _share(place.path) + files[place.path]
            for place, score in scores.items()
            # Of a file in a trace, the lines between definitions are shown where it points.
            if (score or place.path in self._named)
            and (place.passage.names or not self._named.get(place.path))
        }
        chosen: list[_Place] = []
        while scores and len(chosen) < _PASSAGES:
            chosen.append(best := max(scores, key=scores.__getitem__))
            del scores[best]
            # One file does not take all the room.
            scores = {p: s * (0.8 if p.path == best.path else 1) for p, s in scores.items()}
        return chosen

    def _tests(self, code: Sequence[_Place]) -> list[_Place]:
        """With no match, any test will do: it still shows how the project writes them."""
        sources = list(dict.fromkeys(place.path for place in code))
        top = max(self._scores.values(), default=0) or 1
        used = [n for _, passage in code for n in passage.names[::-1][:2] if n.isidentifier()]
        near = {
            path: score / top + _nearness(path, sources) + 0.1 * _uses(self._texts[path], used[:2])
            for path, score in self._scores.items()
        }
        files = self._best_files(near, "test", _TESTS_READ)
        scores = self._passages(files)
        for place in scores:
            text = self._text(place)
            is_test = bool(place.passage.names and _TEST.search(text))
            scores[place] += 0.3 * min(_uses(text, used), 2) + is_test
        ranked = sorted(scores, key=lambda place: -scores[place])
        best = {p: [each for each in ranked if each.path == p][:_TESTS_OF_A_FILE] for p in files}
        merit = {p: files[p] + 0.3 * scores[found[0]] for p, found in best.items() if found}
        # A file of fixtures has the right words too.
        chosen = sorted(merit, key=lambda p: (not _TEST.search(self._texts[p]), -merit[p]))
        wanted = [[*best[path], *self._head(path)] for path in chosen[:_TEST_FILES]]
        return [places[turn] for turn in range(3) for places in wanted if turn < len(places)]

    def _head(self, path: str) -> list[_Place]:
        """Return the imports, which a test that is added to the file can use or must add to."""
        lines = self._lines(path)
        first = next((each for each in passages(lines) if each.names), None)
        before = range(first.lines.start if first else len(lines))
        found = [number for number in before if _IMPORT.match(lines[number][:_LONGEST_LINE])]
        head = range(found[0], before.stop)[:_HEAD_LINES] if found else None
        return [_Place(path, Passage(head))] if head else []

    def _best_files(self, scores: Mapping[str, float], role: str, most: int) -> dict[str, float]:
        def is_wanted(path: str) -> bool:
            others = (FileKind.VENDORED, FileKind.GENERATED)
            is_own = path in self._named or not any(is_kind(kind, path) for kind in others)
            return is_own and role_of(path, self._layout) == role

        ranked = sorted(scores, key=lambda path: (path not in self._named, -scores[path]))
        best = _scaled({path: scores[path] for path in islice(filter(is_wanted, ranked), most)})
        return {path: score + (path in self._named) for path, score in best.items()}

    def _passages(self, paths: Iterable[str]) -> dict[_Place, float]:
        bags = {}
        for path in paths:
            lines = self._lines(path)
            for passage in passages(lines):
                text = lines[passage.lines.start : passage.lines.stop]
                if passage.names or not any(_IMPORT.match(t[:_LONGEST_LINE]) for t in text[-1:]):
                    bags[_Place(path, passage)] = self._query.bag("\n".join(text))
        ranking = Ranking(self._query, bags.values())
        return _scaled({p: ranking.score(bag, p.passage.name) for p, bag in bags.items()})

    def _shown(self, places: Iterable[_Place], room: int) -> tuple[str, ...]:
        """Show whole passages while there is room, each file's in its own order."""
        numbers: dict[str, set[int]] = {}
        for path, passage in places:
            lines, new = self._lines(path), set(passage.lines) - numbers.get(path, set())
            size = len(path) + 40 + sum(min(len(lines[n]), _LONGEST_LINE) + 2 for n in new)
            if new and size <= room:
                room -= size
                numbers.setdefault(path, set()).update(new)
        return tuple(_excerpt(path, self._lines(path), found) for path, found in numbers.items())

    def _lines(self, path: str) -> list[str]:
        if path not in self._split:
            self._split[path] = self._texts[path].removesuffix("\n").split("\n")
        return self._split[path]

    def _text(self, place: _Place) -> str:
        span = place.passage.lines
        return "\n".join(self._lines(place.path)[span.start : span.stop])


def _excerpt(path: str, lines: Sequence[str], numbers: set[int]) -> str:
    """Lines are counted, and runs of them headed, as by the worker's tools."""
    runs: list[range] = []
    for number in sorted(numbers):
        # A gap of a line or two is shorter than a header.
        start = runs.pop().start if runs and number - runs[-1].stop <= 2 else number
        runs.append(range(start, number + 1))
    shown = [f"/{path}:"]
    for run in runs:
        shown.append(f"@@ lines {run.start + 1}-{run.stop} | offset {run.start} @@")
        shown += (lines[n][:_LONGEST_LINE] + "…" * (len(lines[n]) > _LONGEST_LINE) for n in run)
    return "\n".join(shown)


def _subject(path: str) -> str:
    """Return the words that a file is named by."""
    stem = basename(path).rpartition(".")[0]
    named_by_folder = stem in ("index", "__init__", "mod")
    return (basename(dirname(path)) if named_by_folder else stem).replace("_", " ")


def _share(path: str) -> float:
    return 0.4 if _ASIDE.search(path) or is_kind(FileKind.TYPE_HINTS, path) else 1


def _nearness(test: str, sources: Sequence[str]) -> float:
    """Tests tend to be named after their source file, or to lie beside it."""
    own = terms_in(_subject(test))

    def to(source: str) -> float:
        other = terms_in(_subject(source))
        return len(own & other) / (len(own | other) or 1) + (dirname(test) == dirname(source)) / 4

    return max((0.4 * to(source) / rank for rank, source in enumerate(sources, 1)), default=0)


def _uses(text: str, names: Iterable[str]) -> int:
    return sum(name in text and bool(re.search(rf"\b{name}\b", text)) for name in set(names))


def _scaled(scores: Mapping[_Key, float]) -> dict[_Key, float]:
    top = max(scores.values(), default=0) or 1
    return {key: score / top for key, score in scores.items()}
