"""Credentials that their own form, or the syntax of a protocol or a command, gives away."""

import re
from itertools import pairwise

from patchwarden.host.secrets import REDACTED, is_words

_QUOTED = r"""\\?"[^"\n]{1,500}"|'[^'\n]{1,500}'"""
_ARGUMENT = rf"(?P<value>{_QUOTED}|[^\s\"'$<\[-]\S*+)"
_LATER = r"\b[^\n|;]{0,300}? "

_ALWAYS = tuple(
    map(
        re.compile,
        (
            r"(?<![\w-])(?P<value>eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*)",
            r"://(?!git@)(?P<value>[^\s/\"]{1,300}|[\w.%-]{1,64}:(?!\d+/)[^\s@\"]{1,200})@",
            r"(?<![\w-])[\w-]{1,64}:(?P<value>[^\s@]{1,200})@(?:tcp|unix)\(",
            r"jdbc:oracle:\w+:(?P<value>[^\s@]{1,200})@",
            r"(?:hooks\.slack\.com/\w+|discord(?:app)?\.com/api/webhooks)/(?P<value>[\w/-]+)",
            r"(?P<value>\$(?:2[aby]|[156y]|apr1|argon2id?|pbkdf2[\w-]*)\$[\w$./+=,]{16,})",
            rf"\b(?:curl|wget|http){_LATER}(?:-[A-Za-z]{{0,4}}[uUa] ?|--(?:proxy-)?user[ =])"
            r"(?P<value>[\"'][^\n:\"']{0,100}:[^\n\"']+[\"']|[^\s:]{0,100}:\S+)",
            rf"\b(?:mysql\w*|mariadb[\w-]*){_LATER}-p{_ARGUMENT}",
            rf"\b(?:sshpass|mongo\w*|(?:docker|podman|az|oc) login){_LATER}-p ?{_ARGUMENT}",
            rf"\bredis-cli{_LATER}-a {_ARGUMENT}",
            rf"(?i)\bConvertTo-SecureString (?:-String )?{_ARGUMENT}",
            rf"(?i)\bidentified (?:with \S{{1,40}} )?(?:by|as) (?:password )?(?P<value>{_QUOTED})",
            rf"\bIDENTIFIED BY (?!PASSWORD|RANDOM){_ARGUMENT}",
            rf"(?i)\b(?:create|alter) (?:user|role){_LATER}password (?P<value>{_QUOTED})",
            rf"\b(?:machine|login) \S{{1,100}}\s{{1,20}}password {_ARGUMENT}",
            r"(?i)(?:auth ?= ?|BasicAuth|DigestAuth|\blogin|Credentials?)"
            rf"\((?:{_QUOTED}|\w{{1,40}}), ?(?P<value>{_QUOTED})\)",
        ),
    )
)
# These also begin ordinary sentences: "Basic usage", "the password is wrong".
_UNLESS_A_WORD = tuple(
    map(
        re.compile,
        (
            r"\b(?:[Bb]earer|Basic|NTLM|Negotiate|OAuth) +(?P<value>[\w.~+/-]{8,}+=*)",
            r"(?i)\b(?:password|passwd|passphrase|secret|token|api[ _-]?key)(?: is| was)? +"
            r"[\"'`]?(?P<value>(?=[^\s\d]{0,40}\d)[A-Za-z\d][^\s\"'`,;:()\[\]]{6,}[^\s\"'`,;:().])",
        ),
    )
)
_RUN = re.compile(r"(?<![\w+/-])[\w+/-]{20,}+=*", re.A)
_PREFIXED = re.compile(
    r"\b(?:[A-Za-z]{2,10}_(?:v\d_)?|dapi|key-|SK|PMAK-)[\da-f]{32,}[\w-]*|\bhf_[A-Za-z]{34}\b"
)
_DIGEST = re.compile(r"sha\d{1,3}[-=:]|h1:")


def without_credentials(text: str) -> str:
    for pattern in _ALWAYS:
        text = pattern.sub(_without_value, text)
    for pattern in _UNLESS_A_WORD:
        text = pattern.sub(lambda m: m[0] if _is_a_word(m["value"]) else _without_value(m), text)
    return _RUN.sub(_unless_readable, _PREFIXED.sub(REDACTED, text))


def _without_value(match: re.Match[str]) -> str:
    start, end = (place - match.start() for place in match.span("value"))
    return match[0][:start] + REDACTED + match[0][end:]


def _is_a_word(value: str) -> bool:
    has_number = re.fullmatch(r"[A-Za-z]{4,}\d+", value)
    return value.isdecimal() or (is_words(value) and not has_number)


def _unless_readable(run: re.Match[str]) -> str:
    """Vendors' keys are random letters, whatever their prefix. Hashes are hex."""
    is_digest = _DIGEST.search(run.string, max(0, run.start() - 7), run.start() + 7)
    if is_digest or not any(map(_is_random, re.findall(r"[A-Za-z\d]{16,}", run[0]))):
        return run[0]
    # Of a path, only the random folder goes.
    parts = run[0].split("/")
    if sum(len(part) > 2 and is_words(part) for part in parts) < 2:
        return REDACTED
    return "/".join(part if is_words(part) else REDACTED for part in parts)


def _is_random(word: str) -> bool:
    kinds = ["0" if c.isdigit() else "A" if c.isupper() else "a" for c in word[:200]]
    # A capital before a small letter is how names are written.
    turns = sum(one != other and one + other != "Aa" for one, other in pairwise(kinds))
    if {"A", "a"} <= set(kinds):
        return turns >= len(kinds) * 0.28 and not is_words(word)
    return len(word) >= 24 and turns >= 6 and bool(re.search(r"[g-wG-W]", word))
