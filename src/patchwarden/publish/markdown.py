"""Putting text that others wrote into Markdown, so that it stays text.

Escaping is not enough. GitHub looks for mentions and references after it has rendered a page, and
in titles and commit messages, which it does not render. Those are broken by a zero-width space.
"""

import re
import unicodedata

_BREAK = "\u200b"
_ISSUE = r"#(?=\d)|GH-(?=\d)|/(?:issues|pull)/(?=\d)"
# In a commit message, these keep the repository's own CI from running.
_SKIP = r"\[(?=(?:skip|no)[ -](?:ci|actions)\]|(?:ci|actions)[ -]skip\])|skip-(?=checks:)"
_ACTIVE = re.compile(rf"{_ISSUE}|@(?=\w)|:(?=//)|www(?=\.)|<(?=!--)|{_SKIP}", re.I)
# Code is inert on the page, but a squash merge makes a commit message of the raw body, and our
# markers are looked for in it too.
_CLOSING = re.compile(
    rf"(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)[\s:]++\S{{0,300}}?(?:{_ISSUE})", re.I
)
_CLOSER = re.compile(
    rf"\b(?:c(?=lose[sd]?\b)|f(?=ix(?:e[sd])?\b)|r(?=esolve[sd]?\b))"
    rf"(?=[a-z]++[\s:*_]++\S{{0,300}}?(?:{_ISSUE}))",
    re.I,
)
# Code and addresses are matched first, to be passed over.
_MENTION = re.compile(r"`[^`\n]*+`|https?://[^\s)>\]]++|(?<![^\W_])(@)(?=\w)")
_MARKUP = re.compile(r"[\\`*\[\]~|$]|(?<![^\W_])_|_(?![^\W_])|^[-+=#:]|#$")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")
_ENTITIES = str.maketrans({"<": "&lt;", ">": "&gt;", "&": "&amp;"})
_CODE_SPAN = re.compile(r"(?<!`)`([^`]*[^`\s][^`]*+)`(?!`)")
_FENCED = re.compile(r"^ *```[\w+-]* *\n(.*?)\n *``` *$", re.M | re.S)
_ITEM = re.compile(r"(\s*)([-*+]|\d{1,3}[.)]) +(\S.*)")
_HEADING = re.compile(r"^#{1,6} +(.*)|^\*\*([^*]+)\*\*")


def fit(text: str, limit: int) -> str:
    """Cut text to `limit` characters. Do it before escaping, which a cut would undo."""
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def plain(text: str) -> str:
    """Return one line for a place that is not Markdown: a title or a commit message."""
    return _defuse(_one_line(text))


def disarm(text: str) -> str:
    """Keep trusted Markdown as it reads and links, but let it close, ping and skip nothing."""
    text = _MENTION.sub(lambda found: found[0] + _BREAK * bool(found[1]), text)
    return re.sub(_SKIP, rf"\g<0>{_BREAK}", _CLOSER.sub(rf"\g<0>{_BREAK}", text), flags=re.I)


def inline(text: str) -> str:
    """Return one line of Markdown that reads as the text does. Only `code` keeps its form."""
    parts = _CODE_SPAN.split(_one_line(text))
    return "".join(code(part) if index % 2 else _escape(part) for index, part in enumerate(parts))


def code(text: str) -> str:
    """Return a code span."""
    content = _defuse_code(_printable(text).replace("\n", " ").strip()) or " "
    ticks = _more_ticks_than(content, at_least=1)
    pad = " " if "`" in content else ""
    return f"{ticks}{pad}{content}{pad}{ticks}"


def block(text: str, language: str = "text") -> str:
    """Return a fenced block, which must begin its line. `language` is trusted."""
    content = _defuse_code(_printable(text).strip("\n"))
    fence = _more_ticks_than(content, at_least=3)
    return f"{fence}{language}\n{content}\n{fence}"


def suggestion(text: str) -> str | None:
    """Return a block that a click commits, or None if it cannot hold the text exactly as it is.

    It is only for a comment on a diff, which never becomes a commit's message.
    """
    if _printable(text) != text or re.search(r"<!--\s*patchwarden", text, re.I):
        return None
    fence = _more_ticks_than(text, at_least=3)
    return f"{fence}suggestion\n{text}\n{fence}"


def quote(text: str) -> str:
    """Return a block quote, which needs a blank line after it. Lists and code keep their form."""
    lines: list[str] = []
    for index, part in enumerate(_FENCED.split(_printable(text).strip())):
        if index % 2:
            lines += block(part).split("\n")
        else:
            lines += map(_line, part.split("\n"))
    return "\n".join(f"> {line}".rstrip() for line in lines)


def _line(line: str) -> str:
    if not (item := _ITEM.fullmatch(line)):
        return inline(_HEADING.sub(r"\1\2", line))
    # Three spaces nest an item under any short marker, and are too few to begin a code block.
    indent = "   " if len(item[1]) > 1 or item[1] == "\t" else ""
    words = inline(_HEADING.sub(r"\1\2", item[3]))
    return f"{indent}{item[2]} {words}"


def _escape(text: str) -> str:
    inert = _defuse(text).translate(_ENTITIES)
    return _LIST_NUMBER.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", inert))


def _defuse(text: str) -> str:
    return _ACTIVE.sub(rf"\g<0>{_BREAK}", text)


def _defuse_code(text: str) -> str:
    if _CLOSING.search(text):
        text = re.sub(_ISSUE, rf"\g<0>{_BREAK}", text, flags=re.I)
    return re.sub(rf"<(?=!--)|{_SKIP}", rf"\g<0>{_BREAK}", text, flags=re.I)


def _more_ticks_than(text: str, at_least: int) -> str:
    longest = max(map(len, re.findall("`+", text)), default=0)
    return "`" * max(at_least, longest + 1)


def _one_line(text: str) -> str:
    return " ".join(_printable(text).split())


def _printable(text: str) -> str:
    """Spell out what could reorder a line, drive a terminal or fail to encode."""
    lines = re.sub(r"\r\n?|[\u2028\u2029]", "\n", text)
    return re.sub(r"[^\t\n -~]", _spell_out, lines)


def _spell_out(match: re.Match[str]) -> str:
    character = match[0]
    is_joiner = character in "\u200c\u200d"  # Emoji and several scripts need them.
    if is_joiner or unicodedata.category(character) not in ("Cc", "Cf", "Cs"):
        return character
    return ascii(character)[1:-1]
