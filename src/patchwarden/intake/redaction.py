"""Removing other people's secrets and personal data from evidence.

Each pattern is anchored at the start of a word or bounded in length, so its time is linear.
"""

import ipaddress
import re
from collections.abc import Callable

from patchwarden.host.secrets import REDACTED, Secrets

_SECRET_NAME = (
    r"pass(?:word|wd|phrase)|pwd|secret|token|credentials?|signature|session_?id"
    r"|(?:api|access|secret|private|account|routing|integration)[_-]?key"
)
_PERSONAL_NAME = r"(?:user|first|last|full|customer)[_-]?name|phone|ssn|street|date_of_birth"
_ASSIGNMENT = re.compile(
    rf"(?P<name>(?:{_SECRET_NAME}|{_PERSONAL_NAME})\\?[\"']?(?P<sign> ?(?:=>|[=:]) ?))"
    r"(?P<value>\\?\"[^\"\n]{1,500}\"|'[^'\n]{1,500}'|[^\s\"'&,;=][^\s\"'&,;]*+)",
    re.I,
)
_CODE = re.compile(r"[A-Za-z_][\w.]*[(\[].*|(?:None|null|true|false|str|self\.[\w.]+)\W*", re.I)
_IPV4 = r"(?<!==)(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}(?!\.?\w)"
_IPV6 = r"(?<![\w:.])(?=[\da-f:]{0,12}\d)[\da-f]{1,4}(?::[\da-f]{0,4}){2,7}(?![\w:])"


def _assigned(match: re.Match[str]) -> str:
    """A traceback's `token = next(tokens)` is code, which the model needs."""
    value = match["value"]
    is_variable = match["sign"] == " = " and value.replace(".", "").replace("_", "").isalpha()
    return match[0] if is_variable or _CODE.fullmatch(value) else match["name"] + REDACTED


def _address(match: re.Match[str]) -> str:
    try:
        address = ipaddress.ip_address(match[0])
    except ValueError:
        return match[0]
    return match[0] if address.is_loopback or address.is_unspecified else "[ip]"


def _card(match: re.Match[str]) -> str:
    digits = [int(digit) for digit in reversed(match[0]) if digit.isdigit()]
    luhn = sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])
    return "[card]" if luhn % 10 == 0 else match[0]


_RULES: tuple[tuple[re.Pattern[str], str | Callable[[re.Match[str]], str]], ...] = (
    (re.compile(r"(?i)((?:authorization|cookie)[\"']?[:=] ?[\"']?)[^\n\"']+"), rf"\1{REDACTED}"),
    (re.compile(r"\b([Bb]earer )[\w.~+/=-]{12,}"), rf"\1{REDACTED}"),
    (re.compile(r"(?<![\w-])eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*"), REDACTED),
    (re.compile(r"(?<=://)[^\s/]{1,300}(?=@)"), REDACTED),
    (re.compile(r"(hooks\.slack\.com/services/)[\w/]+"), rf"\1{REDACTED}"),
    (re.compile(r"(--(?:password|token|api-key|secret) )[^\s-]\S*"), rf"\1{REDACTED}"),
    (_ASSIGNMENT, _assigned),
    (re.compile(r"(?<![\w.%+-])[\w.%+-]++(?:@|%40)(?:[\w-]{1,63}\.){1,8}[^\W\d_]{2,}"), "[email]"),
    (re.compile(f"{_IPV4}|{_IPV6}", re.I), _address),
    (re.compile(r"(?<![\w.-])[3-6]\d{3}(?:[ -]?\d){10,15}(?![\w-])"), _card),
    (re.compile(r"(?<![\w-])\d{3}-\d\d-\d{4}(?![\w-])"), "[ssn]"),
    (re.compile(r"(?<![\w+:])\+[1-9](?:[ ()-]{0,2}\d){8,14}(?!\w)"), "[phone]"),
    (re.compile(r"(?<![\w-])(?:\(\d{3}\) ?|\d{3}-)\d{3}-\d{4}(?![\w-])"), "[phone]"),
    (re.compile(r"(?<![\w/.])(/home/|/Users/|C:\\Users\\)(?!runner\b)[\w.-]+"), r"\1[user]"),
)


def redact(text: str, secrets: Secrets) -> str:
    text = secrets.redact(text)
    for pattern, replacement in _RULES:
        text = pattern.sub(replacement, text)
    return text
