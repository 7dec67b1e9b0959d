"""The exceptions and values that an issue quotes, and whether a test's failure shows them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

Fit = Literal["shows", "silent", "differs"]
"""A "silent" failure neither shows what is quoted nor tells against it."""

_NAME = r"(?<![\w/])(?:[A-Z]\w{0,80}(?:Error|Exception)|Error(?=: ))\b"
_RAISED = re.compile(
    rf"(?P<name>{_NAME})(?: \[\w+\])?(?:: (?P<message>.+))?"
    r"|\bpanic(?::|ked at [^\s']+:\n|ked at)\s*(?:called `.*?` on an `Err` value: )?(?P<panic>.+)"
)
# The last line of Python's traceback names an exception, whatever it is called.
_TRACEBACK_END = re.compile(
    r'^([ >]*?)  File ".*\n(?:\1   .*\n){0,3}\1(?:\w+\.)*(?P<name>[A-Z]\w+)(?:: (?P<message>.+))?$',
    re.M,
)
_VALUE = (
    r"```\w*\n(?P<block>[^\n`]{1,200})\n *```|`(?P<code>[^\n`]{1,200})`"
    r"|[\"“](?P<text>[^\n\"”]{1,200})[\"”]"
    r"|(?P<word>-?\d+(?:\.\d+)?(?!\.?[\w%]| [a-z]+s\b)"
    r"|(?-i:None|null|undefined|NaN|nil|[Tt]rue|[Ff]alse|(?:[A-Z][a-z]+){2,})\b)"
)
_RESULT = r"(?: (?:behaviou?r|result|output|value))?"
_GOT = (
    r"(?:print|return|output|show|yield)(?:s|ed)|produce[sd]|gives|gave|got|gets?|received"
    r"|raises|throws|(?:fails|dies|panics|crashes) with"
    rf"|results in|comes (?:out|back) as|(?:actual|current|observed){_RESULT}|(?:result|output) is"
)
_WANT = (
    rf"(?:should|must|ought|expect(?:ed|s)?|want(?:ed)?){_RESULT}(?: (?:it|both|to|not|never|be|is"
    r"|was|get|see|return|print|give|output|show|produce|yield|equal|raise|throw|an?)){0,4}"
    r"|instead of|rather than"
)
_SAID = re.compile(rf"\b(?:(?P<want>{_WANT})|{_GOT})\b[\s:*]{{1,8}}(?:{_VALUE})", re.I)
_ANSWER = re.compile(r"^ *>>> .*\n *(?!>>>|\.\.\.|```|Traceback)(\S.{0,200})$", re.M)
# Words that make what follows in their clause a wish, or something that did not happen.
_NOT_SEEN = re.compile(
    r"\b(?:should|must|ought|expect\w*|instead of|rather than|would|please|catch\w*|except|not|no"
    r"|never|without|(?:does|do|did)n['\u2019]t)\b(?:(?![,;.!?]\s|\bbut\b|\n\s*\n).){0,80}\Z",
    re.I | re.S,
)
_FAILS_ALL_THE_SAME = re.compile(r"(?:should|must) ?n[o'\u2019]t\b|\bshould never\b", re.I)
_THROWN = re.compile(
    r"\b(?:rais|thr[oe]w|crash|fail|die[sd]|g[eo]t|caus|leak|end|hit|see).{0,50}$", re.I
)
_WHERE = re.compile(r"`? (?:from|in|on|when|while|for|with|after|is (?:raised|thrown))\b|$", re.M)
_HEADING = re.compile(r"^(?:#{1,6} |\*\*)(.*)", re.M)
_NOTHING_RAISED = re.compile(
    r"DID NOT RAISE|did not (?:throw|panic)|not raised|Missing expected exception"
    r"|nothing was thrown|to throw(?! [^\n]* but )",
)
_CRASH = re.compile(rf"\s*(?:\w+\.)*(?!\w*Assert|Error)(?:{_NAME})|.*^panic: ", re.M | re.S)
_PLACE = re.compile(r"[\w/.-]{1,200}\.[a-z]{1,4}:\d+(?::\d+)?")
_IN_QUOTES = re.compile(r"'[^']*'|\"[^\"]*\"")
_LITERAL = re.compile(r"'([^'\n]{3,})'|\"([^\"\n]{3,})\"|(?<![\w.])(-?\d[\d.]{2,})")
_IMPORT = re.compile(r"^\+?\s*(?:import\b|from\b|use\b|\"[\w./-]+\"$)|\brequire\(")
_SAYS_MUCH = re.compile(r"[a-z] +\w|[a-z][A-Z]")
_TELLING_WORDS = 6


class Raised(NamedTuple):
    """An exception as the issue has it. A panic has no name."""

    name: str
    message: str

    def __str__(self) -> str:
        return ": ".join(filter(None, self))[:200]

    def is_in(self, failure: str) -> bool:
        # What stands in quotation marks is the input, unless there is nothing else.
        words = _words(_IN_QUOTES.sub(" ", self.message)) or _words(self.message)
        words, said = words[:_TELLING_WORDS], set(_words(failure))
        shared = sum(word in said for word in words)
        if self.name not in ("", "Error") and not re.search(rf"\b{self.name}\b", failure):
            # A test may catch the exception, and print only its message.
            return shared == len(words) > 2
        # Wordings differ a little from one version of a language to the next.
        return 3 * shared >= 2 * len(words) and bool(words or self.name not in ("", "Error"))


@dataclass(frozen=True)
class Symptoms:
    """What the reporter saw, and what they wanted."""

    text: str = ""
    raised: tuple[Raised, ...] = ()
    got: tuple[str, ...] = ()
    wanted: tuple[str, ...] = ()

    @classmethod
    def of(cls, text: str) -> Self:
        raised: list[Raised] = []
        got: list[str] = []
        wanted: list[str] = []
        for found in (*_RAISED.finditer(text), *_TRACEBACK_END.finditer(text)):
            name, message = found["name"] or "", found["message"] or found.groupdict().get("panic")
            before = text[max(found.start() - 200, 0) : found.start()].rpartition("\n")[2]
            if message and before.count("`") % 2:
                message = message.partition("`")[0]
            elif message and before.endswith(('"', "“")):
                message = re.split(r"[\"”](?:[.,]|\s|$)", message)[0]
            if _is_wish(text, found.start(), has_message=bool(message)):
                wanted.append(name)
            # An assertion is the reporter's own, and a bare name may be only the subject.
            elif name != "AssertionError" and (
                message or _THROWN.search(before) or _WHERE.match(text, found.end())
            ):
                raised.append(Raised(name, (message or "").strip()))
        # A title often gives the bare name of what the body quotes whole.
        whole = {each.name for each in raised if each.message}
        raised = [each for each in raised if each.message or each.name not in whole]
        for found in _SAID.finditer(text):
            value = next(found[key] for key in ("block", "code", "text", "word") if found[key])
            if not _RAISED.search(value):
                is_wanted = found["want"] and not _FAILS_ALL_THE_SAME.search(found["want"])
                (wanted if is_wanted else got).append(value.strip())
        got += [value for value in _ANSWER.findall(text)[-1:] if not _RAISED.search(value)]
        values = (tuple(dict.fromkeys(filter(None, each))) for each in (got, wanted))
        return cls(text, tuple(dict.fromkeys(raised)), *values)

    @property
    def quoted(self) -> tuple[str, ...]:
        """What a failure has to show one of."""
        return (*map(str, self.raised), *self.got) or self.wanted

    @property
    def _has_seen(self) -> bool:
        return bool(self.raised or self.got)

    def is_other_crash(self, failure: str) -> bool:
        """Say whether a test dies of something else than the reporter saw."""
        return self._has_seen and bool(_CRASH.match(failure)) and not self.shown_in(failure)

    def shown_in(self, failure: str) -> str:
        """Return the first of the quoted things that a failure shows."""
        is_raised = not _NOTHING_RAISED.search(failure)
        raised = (str(each) for each in self.raised if is_raised and each.is_in(failure))
        values = self.got if self._has_seen else self.wanted
        if _CRASH.match(failure):
            # Any slip in a test speaks of `None` or `undefined`.
            values = tuple(value for value in values if _SAYS_MUCH.search(value))
        return next(raised, "") or next(_among(values, failure), "")

    def is_raised_in(self, failure: str) -> bool:
        """Say whether a failure is a quoted exception, down to its message."""
        return any(each.message and each.is_in(failure) for each in self.raised)

    def fit(self, failure: str, test: str = "") -> Fit:
        """Hold a failure against the issue. `test` is the code that failed, if that is known.

        A test may meet the fault below where the reporter saw it, and so show other values. It
        must then at least take one of the issue's inputs, and fail by an assertion.
        """
        if not self.quoted or self.shown_in(failure):
            return "shows"
        is_otherwise = _CRASH.match(failure) or any(_among(self.wanted, failure))
        # A program prints "Error:" before any complaint, which may be only the setting.
        if any(e.name != "Error" for e in self.raised) or (self._has_seen and is_otherwise):
            return "differs"
        lines = [line for line in test.splitlines() if not _IMPORT.search(line)]
        inputs = ("".join(groups) for groups in _LITERAL.findall("\n".join((failure, *lines))))
        return "silent" if any(_among(tuple(inputs), self.text)) else "differs"


def _is_wish(text: str, start: int, has_message: bool) -> bool:
    clause = _NOT_SEEN.search(text, max(start - 100, 0), start)
    # A message on a line of its own was pasted, whatever the line before it says.
    if clause and not (has_message and "\n" in clause[0] and "xpected" not in clause[0]):
        return not _FAILS_ALL_THE_SAME.search(clause[0])
    headings = _HEADING.findall(text, max(start - 400, 0), start)
    return bool(headings) and headings[-1].lower().startswith("expected") and not has_message


def _among(values: tuple[str, ...], text: str) -> Iterator[str]:
    """Yield the values that a text holds, however it spaces, quotes or escapes them."""
    whole = f" {_tokens(_PLACE.sub(' ', text))} "
    return (value for value in values if (tokens := _tokens(value)) and f" {tokens} " in whole)


def _tokens(text: str) -> str:
    return " ".join(re.findall(r"-?\d+(?:\.\d+)*(?!\w)|\w+|[^\s\w'\"`\\]", text.casefold()))


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]{2,}", text.casefold())
