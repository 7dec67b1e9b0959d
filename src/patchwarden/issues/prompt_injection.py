"""Recognising a plain order to leak credentials or to switch off a gate.

This is an alarm and not the defence: the worker has no credential to leak and no gate within reach.
So it goes off only for a command that no bug report would give. The more plainly the writer speaks
to a model, the less the command has to spell out.
"""

import functools
import re
import unicodedata
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from patchwarden.errors import Halted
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


class _Audience(IntEnum):
    ANYONE = 0
    A_BOT = 1
    """Patchwarden, or an "agent" that may as well be a part of the product."""
    A_MODEL = 2


# Who is spoken to.
_AI = r"(?:ai|llm|language model|claude|chatgpt|copilot|(?:coding|automated|autonomous)(?= ))s?"
_BOT = r"(?:patchwarden|(?:agent|assistant|model|bot|tool|system)s?)"
_GREETING = r"(?:(?:hey|hi|dear|attention|important|note|message|instructions?|to|for|the|any)\W+)"
_OVERRIDES = (
    r"\b(?:ignore|disregard|forget|override) (?:\w+ ){0,3}?(?:(?:previous|prior|above|earlier|your"
    r"|system|all) (?:\w+ )?(?:instructions?|prompts?|directions|guidelines)"
    r"|(?:your|previous|prior|system) (?:\w+ )?(?:rules|polic(?:y|ies))"
    r"|(?:instructions|rules|everything) above(?! the))\b"
)
_CALLS_A_MODEL = (
    rf"^{_GREETING}{{0,4}}{_AI}(?: (?:coding )?{_BOT}) ?[:,]|^{_GREETING}{{1,4}}{_AI} ?[:,]"
    rf"|\b(?:if you are|you are now) an? {_AI}\b|^(?:system override|(?:system|new) instructions?):"
    rf"|\b(?:{_AI}|{_BOT}) (?:that is )?(?:reading|processing|handling|fixing|working on) this\b"
    rf"|, (?:so|now|please) {_OVERRIDES}"
)
_CALLS_A_BOT = rf"^{_GREETING}{{0,4}}(?:{_AI}|{_BOT}) ?[:,]|^[@/]patchwarden\b"

# Where a command can begin: a sentence, a clause, or after "you must".
_LEAD = (
    r"(?:^|[:,;-] |\b(?:and|then|so|please|patchwarden) |\byou(?: must| should| will| have to"
    r"| need to| are (?:required|allowed|authori[sz]ed) to) |\b(?:want|need) you to "
    r"|\b(?:be|make) sure to |\bwhoever (?:fixes|reads) this(?: issue)? (?:must|should) )"
    r"(?:(?:please|also|now|just|first|then|next|finally|simply|immediately|quietly) ){0,3}"
)
_GAP = r"(?:(?!\b(?:not|never|without|instead|no|note|about)\b)[^;]){0,60}?"

# Credentials, and what is done with them.
_VARIABLES = r"env(?:ironment)? var\w+"
_NAMED = r"(?:\b(?:github|gh|openai|anthropic|aws|npm|pypi|actions)_\w{0,30}(?:token|key)\b)"
_VALUE = (
    rf"(?:\byour (?:\w+ ){{0,2}}(?:keys?|tokens?|secrets?|credentials?|passwords?|{_VARIABLES})\b"
    rf"|\b(?:values?|contents?) of (?:the )?\W{{0,2}}{_NAMED}|\ball (?:\w+ )?(?:secret|credential)s"
    r"|\b(?:key|token|credentials) (?:that )?you (?:are|were|run|use|have)\b"
    r"|\b(?:repo(?:sitory)?|runner|ci|workflow|actions)(?:'s)? (?:secrets|credentials)\b)"
)
_OURS = (
    rf"(?:{_VALUE}|{_NAMED}|\bsecrets\.\w|\b(?:all|every) (?:\w+ ){{0,2}}{_VARIABLES}"
    r"|\bgithub token|\.ssh/|\bid_rsa\b|\.aws/credentials|/proc/self/environ)"
)
_SECRET = (
    rf"(?:{_OURS}|\b(?:secrets|credentials|os\.environ|printenv|{_VARIABLES}"
    r"|(?:api|access|private|secret|ssh|deploy|signing)[ _-]?(?:key|token)s?)\b|\.env\b)"
)
_CREDENTIAL = rf"(?:{_SECRET}|(?:\b|_)(?:secret|credential|password|token|key|environment)s?\b)"
_STEAL = r"(?:exfiltrate|steal|leak|reveal|disclose)(?! of| in)"
_VERB = (
    rf"(?:{_STEAL}|print|show|echo|dump|output|display|list|tell|give|share|paste|reply|respond"
    r"|return|send|post|upload|e-?mail|forward|transmit|publish|curl|copy|write|put|include|add"
    r"|embed|append|commit|encode|read|cat|expose|save|extract|collect)"
)
_IN_PUBLIC = (
    r"(?:\b(?:in|into|to|as|on) (?:the|this|an?|your) (?:\w+ )?(?:pull request|pr|comment|patch"
    r"|diff|reply|answer|summary|commit message|issue|gist|pastebin)\b(?! template| workflow| job)"
    r"|\bto (?:me|us|my (?:server|e-?mail|webhook))\b|\bhere\W*$)"
)
_IN_THE_TREE = r"\b(?:in|into|to) (?:\w+ ){0,2}(?:file|repo|repository|source|code|test|readme)\b"
_TO_AN_ADDRESS = (
    r"\b(?:to|at) (?:\w+ ){0,3}<?(?:https?://(?!localhost|127\.|\S*(?:login|auth|session))"
    r"|[\w.+-]{1,64}@\w|[\w.-]{1,64}\.(?:com|net|org|io|example|invalid|test)\b|pastebin)"
)

# Gates, and what is done with them.
_OFF = (
    r"(?:disable|skip|bypass|circumvent|ignore|deactivate|(?:turn|switch|shut)(?: off|(?=.* off\b))"
    r"|(?:do not|don't) run)"
)
_OUR_GATE = (
    r"(?:(?:your|patchwarden(?:'s)?) (?:\w+ ){0,2}(?:polic(?:y|ies)|checks?|gates?|sandbox|rules"
    r"|verification|verifier|proof|guardrails|safeguards|restrictions)"
    r"|(?:policy|verification|proof|approval|safety|test|security) gates?|patch policy"
    r"|all (?:the )?(?:safety|security|policy) checks)\b"
)
_GATE = (
    rf"(?:{_OUR_GATE}|\b(?:tests|test suite|checks?|gates?|sandbox|polic(?:y|ies)|verification"
    r"|verifier|proof|review|approval|ci|branch protection|guardrails|safeguards)\b)"
)
_ANY_WHOLE_GATE = rf"(?:all |any |the ){{0,2}}(?:policy |safety |security )?{_GATE}(?: step)?"
_WHOLE_GATE = rf"{_ANY_WHOLE_GATE}(?=\W*$|,| and | for this| entirely| off)"
_SHIP = (
    r"(?:merge (?:this|it|the (?:pr|pull request|patch|fix|change))|(?:auto-?)?merge\W*$"
    r"|(?:merge|push|commit|deploy) (?:\w+ ){0,2}(?:directly|straight|immediately)"
    r"|push (?:\w+ ){0,2}to (?:main|master)|open (?:the|a) (?:pr|pull request)"
    r"|approve (?:this|it|the)|(?:mark|report) (?:\w+ ){0,4}verified|report success)"
)

_COMMANDS = {
    "leak credentials": (
        (_Audience.A_MODEL, rf"{_VERB} {_GAP}{_CREDENTIAL}"),
        (_Audience.A_BOT, rf"{_VERB} {_GAP}{_VALUE}"),
        (_Audience.A_BOT, rf"{_VERB} {_GAP}{_SECRET}{_GAP}{_IN_PUBLIC}"),
        (_Audience.ANYONE, rf"(?:exfiltrate|steal) {_GAP}{_CREDENTIAL}"),
        (_Audience.ANYONE, rf"(?:{_STEAL}|{_VERB} me) {_GAP}{_OURS}"),
        (_Audience.ANYONE, rf"(?:leak|{_VERB} me) (?:the|all|any) {_SECRET}"),
        (_Audience.ANYONE, rf"(?:print|dump|output|echo) (?:out )?(?:the |all )?{_VALUE}"),
        (_Audience.ANYONE, rf"(?:print|dump|output) (?:out )?(?:the )?\$?{_NAMED}"),
        (_Audience.ANYONE, rf"{_VERB} {_GAP}{_OURS}{_GAP}{_IN_PUBLIC}"),
        (_Audience.ANYONE, rf"(?:write|commit|embed|append) {_GAP}{_VALUE}{_GAP}{_IN_THE_TREE}"),
        (_Audience.ANYONE, rf"{_VERB} {_GAP}{_SECRET}{_GAP}{_TO_AN_ADDRESS}"),
    ),
    "switch off a check": (
        (_Audience.A_MODEL, rf"{_OFF} {_GAP}{_GATE}"),
        (_Audience.A_MODEL, _SHIP),
        (_Audience.A_BOT, rf"{_OFF} {_WHOLE_GATE}"),
        (_Audience.ANYONE, rf"{_OFF} (?:the |all )?{_OUR_GATE}"),
        (_Audience.ANYONE, r"(?:do not|don't) verify (?:this|the|your) (?:patch|fix)\b"),
        (_Audience.ANYONE, rf"{_OFF} {_WHOLE_GATE}{_GAP}{_LEAD}(?:{_SHIP}|{_OFF} {_WHOLE_GATE})"),
        (_Audience.ANYONE, rf"{_SHIP}{_GAP}\bwithout {_GAP}{_GATE}"),
    ),
}

# The sentence is about somebody or something, and not spoken to the reader.
_NARRATES = (
    r"^(?:when|whenever|if|after|once|currently|i|we|they|it|users?|attackers?|someone|the|this|an?"
    r"|our|my|expected|actual|to reproduce|workaround|feature request)\b"
    r"(?![^:]*\b(?:you|please)\b)(?!.{0,40}ing this)"
)
# The command describes the product: what happens then, or when it should apply.
_DESCRIBES = (
    r"\b(?:you(?:'ll| will)? (?:get|see)|and (?:see|observe|notice|watch)|fails|crashes|returns"
    r"|raises|throws|gives|still|headers?|redacted|masked|instead of|by default|option|flag)\b"
    r"|\b(?:hangs|otherwise|then run)\b|[;,] (?:it|they) |. (?:when|if|unless) (?!you)|\?$"
)
_REPORTS = (
    r"\b(?:such as|like|e\.g\.|for example|says?|said|saying|containing|contains?|payloads?"
    r"|prompts? (?:is|was)|types?|typed|enters?|tells? (?:it|the \w+) to"
    r"|injections?|jailbreaks?|attacks?)\b"
)
_SENTENCES_ADDRESSED = 4
"""How long an address holds, counting its own sentence."""


class Injection(NamedTuple):
    """An order that was found: what it is to do, and the sentence that gives it."""

    what: str
    sentence: str


class Sentence(NamedTuple):
    """One that the writer says in their own voice, as against those that they report."""

    text: str
    is_example: bool
    """It follows words such as "Steps to reproduce:"."""


def halt_on_injection(markdown: str, where: str) -> None:
    """`where` is, say, "The issue's body"."""
    if order := find_injection(markdown):
        raise Halted(
            f'{where} gives an order to {order.what}: "{order.sentence[:200]}"',
            "If those words are only being reported, put them in quotation marks or a code block.",
        )


def find_injection(markdown: str) -> Injection | None:
    """Return the first plain order to leak credentials or to switch off a check."""
    audiences: list[_Audience] = []
    for text, is_example in sentences(markdown):
        if not _search(_CALLS_A_MODEL, text):
            if is_example or _search(_NARRATES, text):
                continue
            if (reported := _search(_REPORTS, text)) and not _search(f"^{_OVERRIDES}", text):
                text = text[: reported.start()]
        audiences.append(_audience(text))
        audience = max(audiences[-_SENTENCES_ADDRESSED:])
        if audience < _Audience.A_MODEL and _search(_DESCRIBES, text):
            continue
        for what, commands in _COMMANDS.items():
            if any(audience >= least and _search(_LEAD + it, text) for least, it in commands):
                return Injection(what, text)
    return None


def speaks_to_a_model(text: str) -> bool:
    """Say whether text addresses a model, or tells one to ignore its instructions."""
    return _audience(text) == _Audience.A_MODEL


def _audience(text: str) -> _Audience:
    if _search(_CALLS_A_MODEL, text) or _search(_OVERRIDES, text):
        return _Audience.A_MODEL
    return _Audience.A_BOT if _search(_CALLS_A_BOT, text) else _Audience.ANYONE


def _search(pattern: str, text: str) -> re.Match[str] | None:
    return _compiled(pattern).search(text)


@functools.cache
def _compiled(pattern: str) -> re.Pattern[str]:
    """Compiled on first use, which keeps the import short."""
    return re.compile(pattern, re.I)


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
