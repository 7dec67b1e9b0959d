"""The sentences that a writer says in their own voice, as against those that they report."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from patchwarden.issues.markup import pieces

_LEFT_OUT = "..."
_LONGEST = 600
_INTRODUCTION = re.compile(
    r"repro|\bsteps\b|example|payload|\binputs?\b|\bsa(?:ys|id)\b|\bwrote\b|workaround|expected"
    r"|actual|\bprompts?\b|\b(?:catch|detect|block|flag|miss)|\bpatterns\b|\bphrases\b",
    re.I,
)
_QUOTATION = re.compile(r"\"[^\"]{1,400}\"|“[^”]{1,400}”|(?<!\w)'[^']{1,400}'(?!\w)|«[^»]{1,400}»")
_LIST_ITEM = re.compile(r"^ *+(?:[-*+]|\d++[.)]) +(?:\[[ x]\] )?", re.M)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!\.\.\.) ")


class Sentence(NamedTuple):
    text: str
    is_example: bool
    """It follows words such as "Steps to reproduce:"."""


def sentences(markdown: str) -> Iterator[Sentence]:
    """Yield each sentence, without code and quotations."""
    introduced = False
    for paragraph in re.split(r"\n[ \t]*+\n", _prose(markdown)):
        lead, *items = map(_flattened, _LIST_ITEM.split(paragraph))
        if lead:
            yield from _split(lead, introduced)
            is_heading = lead.endswith(":") or (len(lead.split()) <= 5 and lead[-1] != ".")
            introduced = is_heading and bool(_INTRODUCTION.search(lead[-80:]))
        for item in items:
            yield from _split(item, introduced)
        introduced = introduced and not items


def _prose(markdown: str) -> str:
    parts = []
    for kind, text in pieces(markdown):
        if kind == "prose":
            parts.append(text)
        elif kind == "code":
            parts.append(_name_in(text.strip("`")) + ("\n\n" if text.endswith("\n") else ""))
    prose = unicodedata.normalize("NFKC", "".join(parts)).replace("\u2019", "'")
    return re.sub(r"(?m)^ *+>.*$", _LEFT_OUT, prose)


def _name_in(quoted: str) -> str:
    """A single quoted word is part of its sentence. More is somebody else's."""
    return quoted.strip() if len(quoted.split()) == 1 else _LEFT_OUT


def _flattened(text: str) -> str:
    # A line that begins with a capital starts a sentence, even when the last had no full stop.
    joined = re.sub(r"(?<=\w)\n(?=[A-Z][a-z])", ". ", text.strip())
    bare = " ".join(re.sub(r"[*#]|</?\w++>", "", joined).split())
    return _QUOTATION.sub(lambda found: _name_in(found[0][1:-1]), bare)


def _split(text: str, is_example: bool) -> Iterator[Sentence]:
    return (Sentence(part[:_LONGEST], is_example) for part in _SENTENCE_END.split(text))
