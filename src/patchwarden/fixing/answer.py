"""What a model asks for in its closing words. It only asks: the controller decides, and acts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from patchwarden.kinds import MODEL_KINDS, ModelKind

Verb = Literal[
    "delete",
    "rename",
    "restore",
    "snapshots",
    "kind",
    "changelog",
    "overturned",
    "reported",
    "beyond",
    "question",
]

# Two words and a colon, so that no sentence about HTTP's DELETE is taken for a request.
_KEYS: dict[Verb, str] = {
    "delete": "delete[ _](?:files?|folders?)",
    "rename": "(?:rename|move)[ _](?:files?|folders?)",
    "restore": "restore[ _](?:files?|folders?)",
    "snapshots": "update[ _]snapshots?",
    "changelog": "change ?log[ _]entry",
    "kind": "use[ _]kind",
    "overturned": "overturn(?:s|ed)(?:[ _]tests?)?",
    "reported": "reported[ _]tests?",
    "beyond": "beyond(?:[ _]the[ _]report)?",
    # Only in capitals: a fixer's prose may hold a question too.
    "question": "(?-i:QUESTIONS?)",
}
_MARK = r"\s*(?:[-*+•]|\d+[.)])\s+"
_KEY = "|".join(f"(?P<{verb}>{key})" for verb, key in _KEYS.items())
_REQUEST = re.compile(rf"(?:{_MARK})?[\s`*#]*(?:{_KEY})[`*]*:(?:\*\*)?(?P<value>.*)", re.I)
_ITEM = re.compile(rf"{_MARK}(.+)")
_NOTHING = re.compile(r"\(?(none|n/a|nothing)\)?\.?|", re.I)
_EMPTY_FENCE = re.compile(r"^ *```\w*\s*\n *``` *$", re.M)


@dataclass(frozen=True)
class Request:
    """One line of the answer. Its value is as untrusted as the rest."""

    verb: Verb
    value: str


@dataclass(frozen=True)
class Closing:
    """A model's answer, taken apart."""

    prose: str
    """What is left for a person to read."""
    requests: tuple[Request, ...]

    def values(self, verb: Verb) -> tuple[str, ...]:
        return tuple(request.value for request in self.requests if request.verb == verb)

    @property
    def kind(self) -> ModelKind | None:
        """The kind of work that the model thinks the request is, if it is one that a model does."""
        named = [bare(value).lower() for value in self.values("kind")]
        return next((kind for each in named for kind in MODEL_KINDS if each.startswith(kind)), None)


def read_closing(text: str) -> Closing:
    """Take the requests out of an answer, in their order and each once."""
    prose, requests = [], []
    for line, request in _lines(text):
        if request is None:
            prose.append(line)
        elif not _NOTHING.fullmatch(bare(request.value)):
            requests.append(request)
    kept = re.sub(r"\n{3,}", "\n\n", _EMPTY_FENCE.sub("", "\n".join(prose)))
    return Closing(kept.strip(), tuple(dict.fromkeys(requests)))


def bare(value: str) -> str:
    """Return a value without the marks that a model may put round it."""
    value = value.strip()
    # What follows a quoted value is a remark, or a full stop.
    if quoted := re.fullmatch(r"\**([`\"'])(.+?)\1\**(?:[.,;]?|\s+[-\u2013\u2014(#][^`]*)", value):
        value = quoted[2]
    return value.removeprefix("**").removesuffix("**").strip("` \t")


def path_in(value: str) -> str:
    """Return a path as Git spells it. To the model's tools, the repository is at `/`."""
    return bare(value).removeprefix("./").strip("/")


def _lines(text: str) -> Iterator[tuple[str, Request | None]]:
    heading: Verb | None = None
    for line in text.splitlines():
        if found := _REQUEST.fullmatch(line):
            verb = next(verb for verb in _KEYS if found[verb])
            # A key with no value heads a list of them.
            heading = None if bare(found["value"]) else verb
            yield line, Request(verb, found["value"].strip())
        elif heading and (item := _ITEM.fullmatch(line)):
            yield line, Request(heading, item[1].strip())
        else:
            heading = None if line.strip() else heading
            yield line, None
