"""What a reviewer reads must be what the machine reads."""

import ast
import re
import unicodedata
from collections.abc import Iterator

from patchwarden.languages.python import PYTHON
from patchwarden.languages.python.syntax import encoding_of
from patchwarden.languages.source import SourceFile
from patchwarden.languages.syntax import Sign
from patchwarden.verifier.rules.rule import Hit, Patch, added, rule

_NOT_PLAIN = re.compile(r"[^\t\f -~]")
_JOINERS = "\u200c\u200d"
_DIRECTION_MARKS = "\u200e\u200f\u061c"
# Letters and marks by category, which yet show nothing.
_BLANKS = re.compile("[\u034f\u115f\u1160\u17b4\u17b5\u3164\uffa0\u2028\u2029]")
_SELECTORS = re.compile("[\ufe00-\ufe0f\U000e0100-\U000e01ef]")
_VISIBLE_FORMATS = re.compile("[\u0600-\u0605\u06dd\u070f\u08e2]")
# The flags of England, Scotland and Wales are spelt with tag characters.
_FLAG = re.compile("\U0001f3f4\U000e0067\U000e0062[\U000e0061-\U000e007a]{3}\U000e007f")


@rule(
    "error",
    remedy="Remove the character. Where a string needs it, write an escape such as \\u200b.",
)
def hidden_unicode(patch: Patch) -> Iterator[Hit]:
    """The patch adds invisible or reordering characters, or a name of look-alike letters."""
    texts = [file for file in patch.files if "\0" not in file.new.text]
    for file, sign in added(texts, _signs):
        yield Hit(f"The line holds {sign.what}.", file.path, sign.line)


def _signs(source: SourceFile) -> Iterator[Sign]:
    if source.language is PYTHON and not encoding_of(source.content):
        yield Sign(1, "the declaration of an encoding that can make code look like a comment")
    for number, whole in enumerate(source.lines, 1):
        line = _FLAG.sub("", whole)
        for found in _NOT_PLAIN.finditer(line):
            if _is_hidden(line, found.start(), is_code=bool(source.language)):
                name = unicodedata.name(found[0], "control character").lower()
                yield Sign(number, f"U+{ord(found[0]):04X} ({name}), which a reviewer cannot see")
    if not source.text.isascii():
        yield from _lookalike_names(source)


def _is_hidden(line: str, index: int, is_code: bool) -> bool:
    character = line[index]
    before, after = line[index - 1 : index], line[index + 1 : index + 2]
    if character in _JOINERS:
        return not _is_script(before)
    if character in _DIRECTION_MARKS:
        near = line[max(0, index - 3) : index + 4]
        return not any(_is_script(c) and unicodedata.bidirectional(c) in ("R", "AL") for c in near)
    if _SELECTORS.match(character):
        return after != "\u20e3" and (before.isascii() or bool(_SELECTORS.match(before)))
    category = unicodedata.category(character)
    if category == "Cc":
        # Recorded terminal output holds these; in code they can overwrite what a terminal shows.
        return is_code and character in "\b\r\x1a\x1b\x85\x9b"
    if category == "Cf":
        return not _VISIBLE_FORMATS.match(character)
    return bool(_BLANKS.match(character)) or "\U000e0000" <= character <= "\U000e0fff"


def _is_script(character: str) -> bool:
    """Say whether this is an emoji, or a letter of the scripts whose spelling needs such marks."""
    return character >= "\u0590" and unicodedata.category(character) != "Cf"


def _lookalike_names(source: SourceFile) -> Iterator[Sign]:
    names = [(token.line, token.text) for token in source.tokens if token.kind == "name"]
    for node in source.module.nodes:
        if isinstance(node, ast.expr | ast.stmt | ast.arg | ast.alias):
            fields = (getattr(node, field, None) for field in ("id", "attr", "name", "arg"))
            names += [(node.lineno, name) for name in fields if isinstance(name, str)]
    for line, name in names:
        for word in () if name.isascii() else name.split("_"):
            letters = [unicodedata.name(letter, "") for letter in word]
            if any(letter.startswith("LATIN") for letter in letters) and any(
                letter.startswith("CYRILLIC") or "OMICRON" in letter for letter in letters
            ):
                yield Sign(line, "a name that mixes Latin letters with look-alikes", name)
