"""Characters that take up no room on a page."""

import html
import re
import unicodedata

_CHARACTERS = (
    "\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f"  # Controls.
    "\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e"
    "\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb\ud800-\udfff"
    "\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff"  # Tags and selectors.
)
_RUN = re.compile(f"[{_CHARACTERS}]+")
_ENTITY = re.compile(r"&#?\w{1,32};")
_SHAPING = re.compile("[\ufe0e\ufe0f]?\u200d|[\u200c\u200e\u200f\ufe00-\ufe0f]")
# The only tag sequences that draw anything: the flags of England, Scotland and Wales.
_FLAGS = {
    "".join(chr(0xE0000 + ord(letter)) for letter in f"{region}\x7f")
    for region in ("gbeng", "gbsct", "gbwls")
}
_LONGEST_SPELLED_OUT = 2

TERMINAL_CODES = re.compile(r"\x1b(?:\[[0-?]{0,64}[ -/]{0,4}[@-~]|\][^\x07\x1b\n]*\x07?|[(-_]B?)")


def remove_invisible(text: str, *, spell_out: bool = False) -> tuple[str, int]:
    """Return text without invisible characters, and how many there were.

    In code, a stray one may be the very bug: with `spell_out`, it becomes an escape.
    """
    count = 0

    def replace(match: re.Match[str]) -> str:
        nonlocal count
        run = match[0]
        if _shapes_its_neighbour(match):
            return run
        count += len(run)
        is_stray = len(run) <= _LONGEST_SPELLED_OUT and max(run) <= "\uffff"
        return ascii(run)[1:-1] if spell_out and is_stray else ""

    return _RUN.sub(replace, text), count


def decode_invisible_entities(text: str) -> str:
    """Turn `&#8203;` and its like into the characters that a browser makes of them."""

    def decode(match: re.Match[str]) -> str:
        character = html.unescape(match[0])
        return character if _RUN.fullmatch(character) else match[0]

    return _ENTITY.sub(decode, text)


def _shapes_its_neighbour(match: re.Match[str]) -> bool:
    """Emoji, Persian and the Indic scripts are written with joiners and selectors."""
    before = match.string[max(0, match.start() - 1) : match.start()]
    if before == "\N{WAVING BLACK FLAG}" and match[0] in _FLAGS:
        return True
    if not before or not _SHAPING.fullmatch(match[0]):
        return False
    is_keycap = match.string.startswith("\N{COMBINING ENCLOSING KEYCAP}", match.end())
    is_symbol = not before.isascii() and unicodedata.category(before)[0] in "SP"
    return is_keycap or is_symbol or before >= "\u0590"
