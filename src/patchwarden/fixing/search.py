"""How well code matches a report: BM25, over whole names and the words that they are made of."""

import math
import re
from collections import Counter
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

_NAME = re.compile(r"[A-Za-z_$][\w$]{1,80}", re.A)
_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_ENDING = re.compile(r"(?<=...)(ations?|ions?|ing|ers?|e[ds]?|ies|y|(?<!s)s)$")
_ADDRESS = re.compile(r"https?://\S+")
# In backticks, called, after a dot, or in a line of a Python traceback.
_AS_CODE = re.compile(r"`([^`\n]{1,80})`|\b(\w{1,80})\(|(?<=[\w)])\.(\w+)|line \d+, in (\w+)")
_ONLY_NAMES = bytes(b if re.match(rb"[\w$]", bytes([b])) else ord(" ") for b in range(256))
_COMMON = (
    "about after all also an and any are as at be because been before bug but by can could did do "
    "does even expected fix fixed fixes for from had has have how if in instead into is issue it "
    "its me my no not now of on one only or our should so some spec test tests than that the their "
    "them then there these they this to too us use used using was we were what when where which "
    "while will with would you"
)
_STOP_WORDS = frozenset(_COMMON.split())
_MOST_TERMS = 2000
_STRESS = 2
"""What a term counts for in the title, and again where it is written as code."""
_SATURATION, _LENGTH_BIAS = 1.2, 0.5


class Bag(NamedTuple):
    """How often some code has each of a report's terms, and how many names it has in all."""

    counts: Counter[str]
    size: int


class Query:
    """What a report speaks of."""

    def __init__(self, title: str, text: str) -> None:
        """`text` includes the title."""
        self.text = text
        text = _ADDRESS.sub(" ", text)
        words = _NAME.findall(text)
        marked = (found[found.lastindex or 0] for found in _AS_CODE.finditer(text))
        self.words = set(words)
        self.names = {name for code in marked for name in _NAME.findall(code)}
        """The words that it writes as code."""
        self.names |= {word for word in self.words if len(_PART.findall(word)) > 1}
        self.title = set(_NAME.findall(title))
        counts = Counter(term for word in words for term in _terms_of(word))
        self.weights = {term: 1 + math.log(n) / 2 for term, n in counts.most_common(_MOST_TERMS)}
        for stressed in (self.title, self.names):
            for term in terms_in(" ".join(stressed)) & self.weights.keys():
                self.weights[term] *= _STRESS
        self._terms: dict[bytes, list[str]] = {}
        self._seen: set[bytes] = set()

    def bag(self, code: str) -> Bag:
        names = Counter(code.encode(errors="replace").translate(_ONLY_NAMES).split())
        for name in names.keys() - self._seen:
            self._seen.add(name)
            if terms := [t for t in _terms_of(name[:80].decode()) if t in self.weights]:
                self._terms[name] = terms
        counts = Counter[str]()
        for name in names.keys() & self._terms.keys():
            for term in self._terms[name]:
                counts[term] += names[name]
        return Bag(counts, names.total())


class Ranking:
    """Scores among some bags, in which a term counts for more the rarer it is."""

    def __init__(self, query: Query, bags: Collection[Bag]) -> None:
        self._usual_size = sum(bag.size for bag in bags) / (len(bags) or 1) or 1
        holding = Counter(term for bag in bags for term in bag.counts)
        self._worth = {t: w * rarity(holding[t], len(bags)) for t, w in query.weights.items()}

    def score(self, bag: Bag, label: str) -> float:
        """`label` is the name of the file or the definition, which tells more than its text."""
        half = _SATURATION * (1 - _LENGTH_BIAS + _LENGTH_BIAS * bag.size / self._usual_size)
        # fsum gives the same whatever the order, and so the same brief each time.
        text = math.fsum(self._worth[term] * n / (n + half) for term, n in bag.counts.items())
        terms = terms_in(label)
        named = math.fsum(self._worth.get(term, 0) for term in terms)
        return text + named / math.sqrt(len(terms) or 1)


def rarity(holding: int, total: int) -> float:
    return math.log(1 + (total - holding + 0.5) / (max(holding, 1) + 0.5))


def terms_in(text: str) -> set[str]:
    return {term for name in _NAME.findall(text) for term in _terms_of(name)}


@lru_cache(maxsize=1 << 14)
def _terms_of(name: str) -> tuple[str, ...]:
    """`parseDates` gives "pars", "dat" and "parsedates", as does `parse_dates`."""
    parts = [part.lower() for part in _PART.findall(name)]
    stems = [_ENDING.sub("", part) for part in parts if len(part) > 1 and part not in _STOP_WORDS]
    return (*stems, "".join(parts)) if len(stems) > 1 else tuple(stems)
