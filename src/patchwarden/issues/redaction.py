"""Removing other people's secrets and personal data from evidence.

Each pattern is anchored at the start of a word or bounded in length, so its time is linear.
"""

import ipaddress
import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Literal

from patchwarden.host.secrets import REDACTED, Secrets, is_words

_IPV4 = r"(?<!==)(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}(?!\.?\w)"
_IPV6 = r"(?<![\w:.])(?=[\da-f:]{0,12}\d)[\da-f]{1,4}(?::[\da-f]{0,4}){2,7}(?![\w:])"


_STRING = r"""\\?"[^"\n]{1,500}"|'[^'\n]{1,500}'"""
_ARGUMENT = rf"(?P<value>{_STRING}|[^\s\"'$<\[-]\S*+)"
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
            rf"(?i)\bidentified (?:with \S{{1,40}} )?(?:by|as) (?:password )?(?P<value>{_STRING})",
            rf"\bIDENTIFIED BY (?!PASSWORD|RANDOM){_ARGUMENT}",
            rf"(?i)\b(?:create|alter) (?:user|role){_LATER}password (?P<value>{_STRING})",
            rf"\b(?:machine|login) \S{{1,100}}\s{{1,20}}password {_ARGUMENT}",
            r"(?i)(?:auth ?= ?|BasicAuth|DigestAuth|\blogin|Credentials?)"
            rf"\((?:{_STRING}|\w{{1,40}}), ?(?P<value>{_STRING})\)",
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


_Kind = Literal["header", "private", "doubtful", "related"]

_QUALIFIERS = (
    r"(?:_(?:\d+|base|value|prod|production|dev|staging|test|old|new|b64|base64|hash|raw|str"
    r"|string|plain|confirm|confirmation)|\d){0,3}$"
)
_KINDS: dict[_Kind, re.Pattern[str]] = {
    "header": re.compile(r"(?:authorization|cookies?)$"),
    "private": re.compile(
        r"(?:pa?ss?_?wo?r?d|pass_?(?:phrase|code)|secret|sess(?:ion_?)?id|_(?:pass|pwd?|psk)"
        r"|(?:access|auth|api|refresh|id|session|bearer|bot|csrf|private|secret)_?token"
        r"|(?:api|access|secret|private|account|routing|integration|signing|encryption|master"
        r"|license|auth|app|subscription)_?key"
        r"|(?:user|first|last|full|customer)_?name|(?<![a-z])(?:phone|ssn|street|date_of_birth))"
        + _QUALIFIERS
    ),
    "doubtful": re.compile(
        r"(?:token|(?<!by)pass|pwd|(?<![a-z])(?:pw|psk|auth|cred(?:ential)?s?|sig(?:nature)?|otp))"
        + _QUALIFIERS
    ),
    "related": re.compile(r"passw|secret|token|credential|api_?key|(?<![a-z])key$"),
}
_PUBLIC_KEY = re.compile(r"(?:cache|primary|foreign|public|sort|partition|idempotency)_key$")

_NAME = r"(?<![\w.-])(?P<name>[\w.-]{2,80}+)"
_Q = r"""(?:\\{0,3}["'`]|&quot;|%22)"""
_SIGNS = tuple(
    map(
        re.compile,
        (
            # name = value, "name": value, name: str = value, ["name"] => value
            rf"{_NAME}{_Q}?\]?(?:: ?&?(?i:str|string)(?= =))?"
            r"(?P<sign>[ \t]{0,40}(?:=>|->|:=|=(?!=)|:(?!:)|%3[DA]|\\u003d)[ \t]{0,40})"
            r"(?:[|>][+-]?\n[ \t]+|\n[ \t]*(?=[\"'])|(?<=:)\n[ \t]+- )?",
            rf"{_NAME}(?P<sign> ?[!=]==? ?)(?={_Q})",
            r"(?i)\b(?P<name>(?:secret|api|access|private) key|password(?= for ))"
            r"(?: for [\w@.'-]{1,80})?(?P<sign> ?[:=] ?)",
            rf"(?i)\b(?:with|using|the) (?P<name>password)(?P<sign>(?: is| was)? )(?={_Q})",
            rf"(?<![\w-])--(?P<name>[\w-]{{2,80}}+)(?P<sign> +|{_Q}, ?)(?!{_Q}?-)",
            rf"<(?:\w+:)?{_NAME}(?: [^<>\n]{{0,200}})?(?P<sign>>)\s{{0,40}}(?:<!\[CDATA\[)?"
            r"(?=[^<]{1,500}</)",
            # ("name", "value")
            rf"(?:\(|(?<=[\[, ])\[(?![^\]]{{0,200}}, ?{_Q}\w+{_Q}\]\)))b?{_Q}{_NAME}{_Q}"
            rf"(?P<sign>, ?)(?=b?{_Q}[^\"'\n]{{1,500}}{_Q} ?[)\]])",
            # name="password" value="…", in XML, JSON or YAML
            rf"(?i)(?:name|key){_Q}? ?[:=] ?{_Q}?{_NAME}{_Q}?,?\s{{1,40}}"
            rf"{_Q}?value{_Q}?(?P<sign> ?[:=] ?)",
            rf"\b(?P<name>(?:set|with)[A-Z]\w{{2,40}})(?P<sign>\()(?={_Q})",
            rf"(?:\bENV|#define|\bsetenv|\bconfig(?:ure)? set)\s{_NAME}(?P<sign>[ \t]++)(?!=)",
        ),
    )
)
_OPENING = r"(?:\[\s{0,40}|(?:Secret\w{0,6}|Some|String|Optional)\()?"
_QUOTED = re.compile(
    rf"{_OPENING}(?P<value>[bur@]?(?P<quote>\\{{0,3}}[\"'`]{{3}}|{_Q})"
    r"(?P<text>(?:\\.|[^\n]){0,4000}?)(?P=quote))"
)
# It ends at a space or at the next name=value, without the punctuation that follows it.
_BARE = re.compile(r"(?:(?![&;,][\w.-]{1,40}[=:]|\\n|[\"'][,:}\])]|</)\S)+")
_REST = {
    "header": re.compile(
        r"(?:\[redacted\]|"
        r"(?!\\[rn]|(?<![,;]) [a-z]+=[^\s=]++(?<![,;])(?:\s|$)"
        r"|(?<!=)[\"'](?:[\s})\]]|, [\"']|$))[^\n\]])+"
    ),
    "element": re.compile(r"[^<\n]*[^<\s]"),
    "line": re.compile(r"[A-Za-z]+(?: [A-Za-z\d]+){1,9}$", re.M),
}
_NO_VALUE = re.compile(
    r"(?i:none|null|nil|undefined|true|false|yes|no|str|string|bytes|int|bool|any|optional|required"
    r"|missing|invalid|expired|incorrect|wrong|empty|not|must|is|the|a|an|this|cannot|can't|too"
    r"|failed|permission|await|new|lambda|\W*|\[?(?:redacted|filtered|hidden|masked)\]?)[.:]?"
    r"|\$[A-Z_]+|\$[{(].*|\{\{.*|\{[A-Za-z_.]*\}?|%(?:\(\w+\))?[sdr]|<[a-z _-]+>?"
    r"|\w*(?:Error|Exception):?"
)
_CALL = re.compile(
    r"[({\[](?![A-Za-z]+\d\w*$)|[A-Za-z_][\w.]*[(\[](?!\d+[)\]][^\s.,;)\]])(?!\d{3})"
)
_VARIABLE = re.compile(r"(?:[A-Z]+_)+(?:KEY|TOKEN|SECRET|PASSWORD)")
_TYPE = re.compile(r"(?:[a-z_]+\.)*_?(?:[A-Z]+[a-z]+)+(?: \| | = |\) ->|\):)|\w+\{[\da-f]{6,8} ")
_ATTRIBUTE = re.compile(r"(?:self|this|cls|os|args|settings|config|request|process)\.[\w.]+")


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
    """Remove our secrets, then others' credentials, private values and personal data."""
    text = without_assigned_values(without_credentials(secrets.redact(text)))
    for pattern, replacement in _RULES:
        text = pattern.sub(replacement, text)
    return text


def without_credentials(text: str) -> str:
    """Remove what its own form, or the syntax of a protocol or a command, gives away."""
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


def without_assigned_values(text: str) -> str:
    """Remove values that their name shows to be private, in the syntaxes that logs hold.

    A traceback's `token = next(tokens)` and a parser's `Unexpected token: foo` have such names too.
    The model needs those, so a name says how much a value must look like a secret.
    """
    kept, done = [], 0
    for start, end in sorted(_private_spans(text)):
        if start >= done:
            kept += [text[done:start], REDACTED]
        done = max(done, end)
    return "".join([*kept, text[done:]])


def _private_spans(text: str) -> Iterator[tuple[int, int]]:
    for pattern in _SIGNS:
        done = 0
        for sign in pattern.finditer(text):
            name = _snake_case(sign["name"])
            kind = next((kind for kind, names in _KINDS.items() if names.search(name)), None)
            is_new = kind and sign.end() >= done and not _PUBLIC_KEY.search(name)
            if kind and is_new and (span := _value(sign, name, kind)):
                done = span[1]
                yield span


def _value(sign: re.Match[str], name: str, kind: _Kind) -> tuple[int, int] | None:
    text, start = sign.string, sign.end()
    if name in ("pass", "pwd") and sign["sign"] == "=" and text[start : start + 1].isalpha():
        kind = "private"  # And not a count of tests, or the working folder.
    if quoted := _QUOTED.match(text, start):
        is_private = _is_private(quoted["text"], kind) and not _VARIABLE.fullmatch(quoted["text"])
        return quoted.span("value") if is_private else None
    if not (bare := _BARE.match(text, start, start + 4000)):
        return None
    value = bare[0].rstrip(",;)]}\"'")
    if kind == "header" and value.startswith("[") and not value.startswith(REDACTED[:-1]):
        start, value = start + 1, value[1:]  # As Go prints a header.
    if _is_code(value, sign, name) or not _is_private(value, kind):
        return None
    opens_line = not text[max(0, sign.start() - 40) : sign.start()].rpartition("\n")[2].strip()
    extent = kind if kind == "header" else "element" if sign["sign"] == ">" else "line"
    rest = _REST[extent].match(text, start) if extent != "line" or opens_line else None
    return start, rest.end() if rest else start + len(value)


def _is_private(value: str, kind: _Kind) -> bool:
    if _NO_VALUE.fullmatch(value):
        return False
    if kind in ("header", "private"):
        return True
    if value.startswith(("/", "./", "~/", "http://", "https://")) or " " in value:
        return False
    if kind == "related":
        return len(value) >= 16 and bool(re.search(r"\d", value)) and not is_words(value)
    has_number = re.search(r"[A-Za-z]{4}\d|\d{6}", value)
    is_long_word = len(value) >= 12 and value.isalpha() and value.islower()
    return len(value) >= 6 and bool(has_number or is_long_word or not is_words(value))


def _is_code(value: str, sign: re.Match[str], name: str) -> bool:
    if _CALL.match(value) or _ATTRIBUTE.fullmatch(value) or sign[0].startswith("PASS: "):
        return True
    if _TYPE.match(sign.string, sign.end()):
        return True
    if not re.fullmatch(r"[A-Za-z_][\w.]*", value) or not is_words(value):
        return False
    # A variable is named for what it holds, as in `password=new_password`.
    is_variable = _snake_case(value).rpartition("_")[2] == name.rpartition("_")[2]
    is_shell = sign["name"].isupper() and sign["sign"] == "="
    is_unpacked = sign["sign"] == " = " and sign.string.endswith(", ", 0, sign.start())
    return (is_variable or is_unpacked) and not is_shell


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z\d])(?=[A-Z])|[. -]", "_", name).lower()
