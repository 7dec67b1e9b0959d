"""Values that their name shows to be private, in the syntaxes that logs hold.

A traceback's `token = next(tokens)` and a parser's `Unexpected token: foo` have such names too.
The model needs those, so a name says how much a value must look like a secret.
"""

import re
from collections.abc import Iterator
from typing import Literal

from patchwarden.host.secrets import REDACTED, is_words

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


def without_assigned_values(text: str) -> str:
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
