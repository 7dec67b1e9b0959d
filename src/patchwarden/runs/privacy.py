"""What of the evidence may be published. Every record, payload and patch is put to this.

The evidence is for the model alone, and a pull request or a run's record is for anyone who can
read the repository. Text is compared word by word, so that a quotation is known whatever its case,
quotation marks, escapes or line breaks.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import dropwhile, islice

from pydantic import JsonValue

from patchwarden.records.base import map_text
from patchwarden.records.finding import Finding
from patchwarden.records.incident import Incident

# A passage is private from this size on, and a line's whole message from the smaller one. Less
# may be said, as a model has to be able to name an error.
_PASSAGE_LETTERS, _PASSAGE_WORDS = 32, 4
_MESSAGE_LETTERS, _MESSAGE_WORDS = 16, 2

# A path, a test's id or a time is one word. So is each character of a script that has no spaces.
_UNSPACED = "\u0e00-\u0eff\u2e80-\u9fff"
_WORD = re.compile(rf"\\[nrt]|([{_UNSPACED}]|[^\W{_UNSPACED}]+(?:[./:@-]+[^\W{_UNSPACED}]+)*)")
_EXCEPTION = re.compile(r"[\w.]+(?:error|exception)")
_LINE_START = re.compile(
    rf"\d[\w./:-]*|e|debug|info|warn|warning|error|fatal|critical|{_EXCEPTION.pattern}"
)

# These records hold only the issue, the base, an admitted patch and what their tests printed.
_PUBLIC_RECORDS = (
    *("incident", "issue", "intent", "environment", "baseline", "policy", "diff", "proof"),
)
# These parts of a report or a result are such records, or are made of a diagnosis that has been
# through here. A digest binds some of them, so they must stay as they are.
_SETTLED_PARTS = (
    *("incident", "issue", "base", "verified", "proposal", "calls", "decision", "capability"),
)
_PLACES = ("file_path", "path", "offset", "limit")

_Words = tuple[str, ...]


class Privacy:
    """With no incident, or one without evidence, it lets everything through."""

    def __init__(self, incident: Incident | None = None, public: Iterable[str] = ()) -> None:
        """`public` is text of the repository, which the evidence may quote in its turn."""
        self._has_evidence = bool(incident and incident.evidence)
        # Whoever can read a pull request can read a failed run's log, and the fix may need it.
        self.guards_patches = bool(incident and incident.evidence and incident.kind != "ci")
        self._private: dict[_Words, str] = {}
        self._lengths: dict[_Words, set[int]] = {}  # Of the runs that begin with two words.
        if incident and incident.evidence:
            for item in reversed(incident.evidence):
                self._private |= dict.fromkeys(_private_runs(item.text), item.id)
            for run in self._private:
                self._lengths.setdefault(run[:2], set()).add(len(run))
            self._allow(_texts(incident.model_dump(mode="json")))
            self._allow(public)

    def text(self, text: str) -> str:
        """Replace each quotation by a citation, such as "[see E3]"."""
        kept, done = [], 0
        for start, end, item in self._quotations(text):
            if start >= done:
                kept += [text[done:start], f"[see {item}]"]
            done = max(done, end)
        return "".join([*kept, text[done:]])

    def record(self, kind: str, fields: Mapping[str, JsonValue]) -> dict[str, JsonValue]:
        """Return a record as it may be stored. A kind that is not known here is searched whole."""
        if not self._has_evidence:
            return dict(fields)
        if kind in _PUBLIC_RECORDS or (kind == "refusal" and fields.get("stage") == "proof"):
            # What our own run of the tests printed is no secret, though a log printed it too.
            self._allow(_texts(dict(fields)))
            return dict(fields)
        if kind == "tool-call":
            fields = _only_places(fields)
        return {
            name: value if name in _SETTLED_PARTS else map_text(value, self.text)
            for name, value in fields.items()
        }

    def copied_into(self, versions: Mapping[str, tuple[str, str]]) -> Iterator[Finding]:
        """Object to each file, given by its old and new text, that gains a quotation.

        A patch cannot be reworded, only refused.
        """
        if not self.guards_patches:
            return
        self._allow(old for old, _ in versions.values())
        for path, (_, new) in versions.items():
            text = f"{path}\n{new}"
            for start, _, item in islice(self._quotations(text), 1):
                yield Finding(
                    rule="evidence-in-patch",
                    severity="error",
                    message=f"The patch copies a passage of {item}, and the evidence is private.",
                    path=path,
                    line=text.count("\n", 0, start) or None,
                    remedy="Make up other values of the same form, and quote less of a message.",
                )

    def _allow(self, texts: Iterable[str]) -> None:
        for text in texts:
            for _, _, run in self._matches(text):
                self._private.pop(run, None)

    def _quotations(self, text: str) -> Iterator[tuple[int, int, str]]:
        for start, end, run in self._matches(text):
            if item := self._private.get(run):
                yield start, end, item

    def _matches(self, text: str) -> Iterator[tuple[int, int, _Words]]:
        if not self._private:
            return
        found = [word for word in _WORD.finditer(text) if word[1]]
        words = tuple(word[0].casefold() for word in found)
        for first in range(len(words)):
            for length in self._lengths.get(words[first : first + 2], ()):
                if (run := words[first : first + length]) in self._private:
                    yield found[first].start(), found[first + len(run) - 1].end(), run


def _private_runs(text: str) -> Iterator[_Words]:
    words = _words(text)
    for first, word in enumerate(words):
        if not _EXCEPTION.fullmatch(word) and (run := _passage(words, first)):
            yield run
    for line in text.split("\n"):
        message = tuple(dropwhile(_LINE_START.fullmatch, _words(line)))
        if len(message) >= _MESSAGE_WORDS and sum(map(len, message)) >= _MESSAGE_LETTERS:
            yield _passage(message, 0) or message


def _passage(words: Sequence[str], first: int) -> _Words | None:
    letters = 0
    for last in range(first, len(words)):
        letters += len(words[last])
        if letters >= _PASSAGE_LETTERS and last - first + 1 >= _PASSAGE_WORDS:
            return tuple(words[first : last + 1])
    return None


def _words(text: str) -> _Words:
    return tuple(word.casefold() for word in _WORD.findall(text) if word)


def _only_places(call: Mapping[str, JsonValue]) -> dict[str, JsonValue]:
    """A search for one private word is too short to be known, and a result may be cut anywhere."""
    given = call.get("arguments")
    places = {k: v for k, v in given.items() if k in _PLACES} if isinstance(given, dict) else {}
    return {**call, "arguments": places, "result": ""}


def _texts(value: JsonValue) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
