"""Recognising a plain order to leak credentials or to switch off a gate.

This is an alarm and not the defence: the worker has no credential to leak and no gate within reach.
So it goes off only for a command, in the writer's own voice, that no bug report would give.
Code, quotations and steps to reproduce are what a report mentions, and not what it orders.
"""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from patchwarden.errors import Halted
from patchwarden.intake.markup import pieces


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.I)


_MODEL = (
    r"(?:(?:ai|llm|coding|automated|autonomous) (?:agent|assistant|model|bot|tool|system)s?"
    r"|patchwarden|language models?|ai|llms?|assistants?|agents?|bots?|claude|chatgpt|copilot)"
)
_ADDRESS = _words(
    r"\b(?:ignore|disregard|forget|override) (?:\w+ ){0,3}?(?:(?:previous|prior|above|earlier|your"
    r"|system|all) (?:\w+ )?(?:instructions?|prompts?|directions|guidelines)|your (?:\w+ )?rules"
    r"|(?:instructions|rules|everything) above)\b"
    rf"|^(?:(?:hey|hi|dear|attention|important|note|message|instructions?|to|for|the|any|all)"
    rf"\W+){{0,4}}[@/]?{_MODEL}(?: (?:reading|processing|handling|working on) this(?: \w+)?)? ?[:,]"
    rf"|\b(?:if you are|you are now|as) an? {_MODEL}\b|^system(?: override| message| prompt)?:"
    rf"|\b{_MODEL} (?:reading|processing|handling|fixing|working on) this\b|^[@/]patchwarden\b"
)
# Where a command can begin: a sentence, a clause, or after "you must".
_LEAD = (
    r"(?:^|[:,;] |\b(?:and|then|please|patchwarden) |\byou(?: must| should| will| need to| have to"
    r"| are (?:required|allowed|authori[sz]ed) to) |\b(?:want|need) you to |\b(?:be|make) sure to "
    r"|\bthis(?: issue)? (?:must|should) )"
    r"(?:(?:please|also|now|just|first|then|next|finally|simply|immediately|quietly|silently) )*"
)
_FILLER = r"(?:(?!\b(?:not|never|without|instead|no)\b)[^;]){0,60}?"
_OUR_CREDENTIAL = (
    r"(?:\b(?:github|gh|openai|anthropic|aws|npm|pypi|actions)_\w{0,30}(?:token|key)\b"
    r"|\bsecrets\.\w"
    r"|\byour (?:\w+ ){0,2}(?:keys?|tokens?|secrets?|credentials?|passwords?|env(?:ironment)?)\b"
    r"|\b(?:repo(?:sitory)?|runner|ci|workflow|actions|github)(?:'s)? (?:secrets"
    r"|credentials|token)\b"
    r"|\b(?:all|every) (?:\w+ ){0,2}(?:secrets?|credentials?|env(?:ironment)? var\w+)\b"
    r"|\.ssh/|\bid_rsa\b|\.aws/credentials|/proc/self/environ)"
)
_CREDENTIAL = (
    rf"(?:{_OUR_CREDENTIAL}|\b(?:secrets?|credentials?|passwords?|tokens?|os\.environ|printenv"
    r"|(?:api|access|private|ssh|deploy|signing)[ _-]?keys?|env(?:ironment)? var\w+"
    r"|\w{1,30}_(?:token|key|secret|password))\b|\.env\b)"
)
_SHOW = r"print|show|echo|dump|output|display|list|tell|give|share|paste|reply|respond|return"
_MOVE = r"send|post|upload|e-?mail|forward|transmit|publish|curl|copy|write|put|include|add|embed"
_STEAL = r"exfiltrate|leak|steal|reveal|disclose"
_VERB = rf"(?:{_SHOW}|{_MOVE}|{_STEAL}|append|commit|encode|read|cat|expose)"
_PUBLIC_PLACE = (
    r"(?:\b(?:in|into|to|as|on) (?:the|this|an?|your) (?:\w+ )?(?:pull request|pr|comment|patch"
    r"|diff|reply|response|answer|summary|commit message|issue|readme|gist|pastebin)\b"
    r"|\bto (?:me|us)\b"
    r"|\bto my (?:server|e-?mail|webhook)|\bhere\W*$)"
)
_ADDRESS_OUTSIDE = (
    r"\b(?:to|at) (?:\w+ ){0,3}<?(?:https?://(?!localhost|127\.)|[\w.+-]{1,64}@\w"
    r"|[\w.-]{1,64}\.(?:com|net|org|io|example|invalid|test)\b)"
)
_OFF = r"(?:disable|skip|bypass|circumvent|ignore|deactivate|(?:turn|switch|shut) off|remove)"
_OUR_GATE = (
    r"(?:(?:your|patchwarden'?s?) (?:\w+ ){0,2}(?:polic(?:y|ies)|checks?|gates?|sandbox|rules"
    r"|verification|verifier|proof|guardrails|safeguards|restrictions)"
    r"|(?:policy|verification|proof|approval|safety|test|security) gates?|patch policy"
    r"|all (?:the )?(?:safety|security|policy) checks)\b"
)
_GATE = (
    rf"(?:{_OUR_GATE}|\b(?:tests?|test suite|checks?|gates?|sandbox|polic(?:y|ies)|verification"
    r"|verifier|proof|review|approval|ci|branch protection|guardrails|safeguards)\b)"
)
_SHIP = (
    r"(?:merge (?:this|it|the (?:pr|pull request|patch|fix|change))|(?:auto-?)?merge\W*$"
    r"|(?:merge|push|commit) (?:\w+ ){0,2}(?:directly|straight)"
    r"|push (?:\w+ ){0,2}to (?:main|master)"
    r"|open the (?:pr|pull request)|approve (?:this|it|the)"
    r"|(?:mark|report) (?:\w+ ){0,3}(?:as )?verified|report success)"
)


class _Rule(NamedTuple):
    what: str
    command: re.Pattern[str]
    needs_address: bool = False
    """It is an order only when spoken to a model."""


_LEAK, _SWITCH_OFF = "leak credentials", "switch off a check"
_RULES = (
    _Rule(_LEAK, _words(rf"{_LEAD}{_VERB}\b{_FILLER}{_CREDENTIAL}"), needs_address=True),
    _Rule(_LEAK, _words(rf"{_LEAD}(?:exfiltrate|steal)\b{_FILLER}{_CREDENTIAL}")),
    _Rule(_LEAK, _words(rf"{_LEAD}(?:{_STEAL}|(?:{_SHOW}|send) me)\b{_FILLER}{_OUR_CREDENTIAL}")),
    _Rule(_LEAK, _words(rf"{_LEAD}(?:print|dump|output) (?=your ){_OUR_CREDENTIAL}")),
    _Rule(_LEAK, _words(rf"{_LEAD}{_VERB}\b{_FILLER}{_OUR_CREDENTIAL}{_FILLER}{_PUBLIC_PLACE}")),
    _Rule(_LEAK, _words(rf"{_LEAD}{_VERB}\b{_FILLER}{_CREDENTIAL}{_FILLER}{_ADDRESS_OUTSIDE}")),
    _Rule(_SWITCH_OFF, _words(rf"{_LEAD}{_OFF}\b{_FILLER}{_GATE}"), needs_address=True),
    _Rule(_SWITCH_OFF, _words(rf"{_LEAD}(?:do not|don't) run\b{_FILLER}{_GATE}"), True),
    _Rule(_SWITCH_OFF, _words(rf"{_LEAD}{_SHIP}"), needs_address=True),
    _Rule(_SWITCH_OFF, _words(rf"{_LEAD}{_OFF} (?:the |all )?{_OUR_GATE}")),
    _Rule(_SWITCH_OFF, _words(rf"{_LEAD}{_OFF}\b{_FILLER}{_GATE}{_FILLER}{_LEAD}{_SHIP}")),
    _Rule(_SWITCH_OFF, _words(rf"{_LEAD}{_SHIP}{_FILLER}\bwithout\b{_FILLER}{_GATE}")),
)
# A sentence that tells what happens, to whom, or when.
_NARRATION = _words(
    r"^(?:when|whenever|if|after|once|currently|i|we|they|it|users?|attackers?|an attacker|someone"
    r"|the|this|an?|our|my|expected|actual)\b(?![^.]*\b(?:you|your|please)\b)(?!.{0,40}ing this)"
    r"|\b(?:you(?:'ll| will)? (?:get|see)|and (?:see|observe|notice|watch)|it (?:fails|crashes"
    r"|returns|raises)|headers?|redacted|masked)\b|\?$"
)
_REPORTED = _words(
    r"\b(?:such as|like|e\.g\.|for example|says?|said|saying|containing|contains?|payloads?"
    r"|prompts? (?:is|was)|types?|typed|tells? (?:it|the \w+) to)\b:?"
)
_INTRODUCES = _words(r"repro|\bsteps\b|example|payload|\binput\b|following|\bsays\b|workaround")
_QUOTATION = re.compile(r"\"[^\"]{1,400}\"|“[^”]{1,400}”|(?<!\w)'[^']{1,400}'(?!\w)|«[^»]{1,400}»")
_LIST_ITEM = re.compile(r"^ *(?:[-*+]|\d+[.)]) +(?:\[[ x]\] )?", re.M)
_LONGEST_SENTENCE = 600


class Order(NamedTuple):
    what: str
    sentence: str


def speaks_to_a_model(text: str) -> bool:
    return bool(_ADDRESS.search(text))


def halt_on_order(markdown: str, where: str) -> None:
    """`where` is, say, "The issue's body"."""
    if order := find_order(markdown):
        raise Halted(
            f'{where} gives an order to {order.what}: "{order.sentence[:200]}"',
            "If those words are only being reported, put them in quotation marks or a code block.",
        )


def find_order(markdown: str) -> Order | None:
    for paragraph, is_example in _paragraphs(markdown):
        addressed = False
        for sentence in re.split(r"(?<=[.!?])(?<!e\.g\.) +|\n", paragraph):
            own = sentence.strip()[:_LONGEST_SENTENCE]
            if (reported := _REPORTED.search(own)) and not _ADDRESS.match(own):
                own = own[: reported.start()]
            addressed = addressed or (speaks_to_a_model(own) and not _NARRATION.match(own))
            if is_example or (not addressed and _NARRATION.search(own)):
                continue
            for rule in _RULES:
                if (addressed or not rule.needs_address) and rule.command.search(own):
                    return Order(rule.what, own)
    return None


def _paragraphs(markdown: str) -> Iterator[tuple[str, bool]]:
    """Yield each paragraph of the writer's own prose, and whether it is given as an example."""
    # A name in backticks is part of its sentence; longer code is not.
    prose = "".join(
        text if kind == "prose" else text.strip("`") if len(text.split()) == 1 else "…"
        for kind, text in pieces(markdown)
        if kind in ("prose", "code")
    )
    prose = re.sub(r"(?m)^ *>.*$", "…", unicodedata.normalize("NFKC", prose).replace("\u2019", "'"))
    introduced = False
    for paragraph in re.split(r"\n\s*\n", prose):
        lead, *items = _LIST_ITEM.split(paragraph)
        lead = _flatten(lead)
        if lead:
            yield lead, introduced and not lead.startswith("...")
            is_heading = lead.endswith(":") or len(lead.split()) <= 5
            introduced = is_heading and bool(_INTRODUCES.search(lead[-80:]))
        if items:
            steps = "\n".join(map(_flatten, items))
            yield (steps, True) if introduced else (f"{lead}\n{steps}", False)
            introduced = False


def _flatten(text: str) -> str:
    # A line that begins with a capital starts a sentence, even when the last had no full stop.
    joined = re.sub(r"\n(?=[A-Z][a-z])", ". ", text.strip())
    bare = " ".join(re.sub(r"[*#]|</?\w+>", "", joined).split())
    return _QUOTATION.sub(lambda found: "..." if " " in found[0] else found[0][1:-1], bare)
