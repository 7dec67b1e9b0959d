"""Removing other people's secrets and personal data from evidence.

Each pattern is anchored at the start of a word or bounded in length, so its time is linear.
"""

import ipaddress
import re
from collections.abc import Callable

from patchwarden.host.secrets import Secrets
from patchwarden.issues.assignments import without_assigned_values
from patchwarden.issues.credentials import without_credentials

_IPV4 = r"(?<!==)(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}(?!\.?\w)"
_IPV6 = r"(?<![\w:.])(?=[\da-f:]{0,12}\d)[\da-f]{1,4}(?::[\da-f]{0,4}){2,7}(?![\w:])"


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
    (re.compile(r"(?<![\w.%+-])[\w.%+-]++(?:@|%40)(?:[\w-]{1,63}\.){1,8}[^\W\d_]{2,}"), "[email]"),
    (re.compile(f"{_IPV4}|{_IPV6}", re.I), _address),
    (re.compile(r"(?<![\w.-])[3-6]\d{3}(?:[ -]?\d){10,15}(?![\w-])"), _card),
    (re.compile(r"(?<![\w-])\d{3}-\d\d-\d{4}(?![\w-])"), "[ssn]"),
    (re.compile(r"(?<![\w+:])\+[1-9](?:[ ()-]{0,2}\d){8,14}(?!\w)"), "[phone]"),
    (re.compile(r"(?<![\w-])(?:\(\d{3}\) ?|\d{3}-)\d{3}-\d{4}(?![\w-])"), "[phone]"),
    (re.compile(r"(?<![\w/.])(/home/|/Users/|C:\\Users\\)(?!runner\b)[\w.-]+"), r"\1[user]"),
)


def redact(text: str, secrets: Secrets) -> str:
    text = without_assigned_values(without_credentials(secrets.redact(text)))
    for pattern, replacement in _RULES:
        text = pattern.sub(replacement, text)
    return text
