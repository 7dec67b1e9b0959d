"""Which files of a repository are searched for a brief: all its code, unless that is too much."""

from collections import Counter
from collections.abc import Iterator, Mapping
from math import fsum

from patchwarden.fixing.search import Query, rarity, terms_in
from patchwarden.host.repository import Entry, Repository

MOST_BYTES = 6 << 20
_MOST_SKIMMED = 256 << 20
_MOST_NEEDLES = 12
_OVERHEAD = 1000
"""What even an empty file counts for, which bounds the number of files."""


def shortlist(repository: Repository, files: Mapping[str, Entry], query: Query) -> list[str]:
    """Prefer files with the report's rarest names in their text, or its words in their path."""
    if sum(entry.size + _OVERHEAD for entry in files.values()) <= MOST_BYTES:
        return list(files)
    found = {path: terms_in(path.replace("_", " ")) & query.weights.keys() for path in files}
    holding = Counter(term for terms in found.values() for term in terms)
    worth = {term: query.weights[term] * rarity(n, len(files)) for term, n in holding.items()}
    scores = {path: fsum(worth[term] for term in terms) for path, terms in found.items()}

    skimmed = list(_best(files, scores, _MOST_SKIMMED))
    hits: dict[bytes, list[str]] = {name.encode(): [] for name in _needles(query)}
    for path, content in zip(
        skimmed, repository.blobs(files[p].blob for p in skimmed), strict=True
    ):
        for needle, paths in hits.items():
            if needle in content:
                paths.append(path)
    for paths in hits.values():
        for path in paths:
            scores[path] += 2 * rarity(len(paths), len(skimmed))
    return sorted(_best(files, scores, MOST_BYTES))


def _needles(query: Query) -> list[str]:
    """What is written as code comes first, then the title. A long word is likelier to be rare."""
    words = (word for word in query.words if terms_in(word))
    ranked = sorted(words, key=lambda w: (w not in query.names, w not in query.title, -len(w), w))
    return ranked[:_MOST_NEEDLES]


def _best(files: Mapping[str, Entry], scores: Mapping[str, float], room: int) -> Iterator[str]:
    for path in sorted(files, key=lambda path: -scores[path]):
        if (size := files[path].size + _OVERHEAD) <= room:
            room -= size
            yield path
