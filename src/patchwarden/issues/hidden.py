"""Removing what a maintainer cannot see on the page, so that the model reads what they read."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from patchwarden.issues.invisible import TERMINAL_CODES, decode_invisible_entities, remove_invisible
from patchwarden.issues.markup import Piece, pieces
from patchwarden.issues.prompt_injection import find_order, speaks_to_a_model
from patchwarden.records.finding import Finding, Severity

# These only choose between a note and a warning. The text is removed either way.
_TEMPLATE_WORDS = re.compile(
    r"\b(?:describe|description of|thanks? (?:you )?for|fill (?:in|out)|steps to|reproduc\w+"
    r"|what (?:did|do|you|happen|should|is)|expected|e\.g\.|for example|if applicable|screenshots?"
    r"|existing issues|duplicates?|template|checklist|before (?:submitt|open|fil)ing|tell us"
    r"|(?:paste|provide|include|list|replace|add) (?:the|your|any|an?|this)\b.{0,60}"
    r"\b(?:here|below|output|version|traceback|logs?|example|context)|which version)",
    re.I,
)
_ROUTINE_LABEL_WORDS = 5
_MOST_JUDGED = 100
_COMMENT = re.compile(r"(<!--(?:(?!<!--|-->).)*+-->)", re.S)
_HOST = re.compile(r"(?:\bhttps?://|\bwww\.)(?:[^\s/@]{1,200}@)?([\w.-]+)", re.I)
_LOOKALIKE_SCRIPTS = {"LATIN", "CYRILLIC", "GREEK", "ARMENIAN", "CHEROKEE"}
_NAMES = {"comment": "HTML comments", "markup": "unrendered markup", "label": "labels"}


class Visible(NamedTuple):
    text: str
    findings: tuple[Finding, ...]


def flag(text: str) -> tuple[Finding, ...]:
    """Return what is hidden or deceptive in Markdown, for a caller that must not change it."""
    return visible(text, "The text").findings


def visible(markdown: str, where: str) -> Visible:
    """Return what a page shows. `where` is, say, "The issue's body"."""
    kept, hidden, characters = [], [], 0
    for piece in pieces(re.sub(r"\r\n?", "\n", markdown)):
        if piece.kind in ("prose", "code"):
            is_code = piece.kind == "code"
            text = piece.text if is_code else _decoded(piece.text)
            text, count = remove_invisible(text, spell_out=is_code)
            kept.append(text)
            characters += count
        else:
            hidden.append(piece)
    text = "".join(kept)
    return Visible(text, (*_removed(hidden, characters, where), *_lookalikes(text, where)))


def visible_plain(text: str, where: str) -> Visible:
    """Return what shows of text that is not Markdown: a title or a log."""
    shown, characters = remove_invisible(TERMINAL_CODES.sub("", text))
    # A comment shows here, and may be the output at fault. Only one meant for a model goes.
    parts = _COMMENT.split(shown)
    hidden = [Piece("comment", part) for part in parts[1::2] if _is_hostile(part)]
    unwanted = {piece.text for piece in hidden}
    shown = "".join(part for part in parts if part not in unwanted)
    return Visible(shown, (*_removed(hidden, characters, where), *_lookalikes(shown, where)))


def _decoded(prose: str) -> str:
    return decode_invisible_entities(TERMINAL_CODES.sub("", prose))


def _removed(hidden: list[Piece], characters: int, where: str) -> Iterator[Finding]:
    """The findings never quote what was hidden, as they may reach a model."""
    suspect = [piece for piece in hidden[:_MOST_JUDGED] if not _is_routine(piece)]
    counts = Counter(_NAMES[piece.kind] for piece in suspect + hidden[_MOST_JUDGED:])
    counts["invisible characters"] = characters
    if listed := ", ".join(f"{name} ({count})" for name, count in counts.items() if count):
        has_order = any(find_order(_content(piece.text)) for piece in suspect)
        order = " It gave an order to leak credentials or switch off a check." if has_order else ""
        message = f"{where} held text that a reader cannot see, which was removed: {listed}."
        yield _hidden_text("warning", message + order)
    elif any(piece.kind == "comment" for piece in hidden):
        yield _hidden_text("note", f"{where} held a template's comments, which were removed.")


def _hidden_text(severity: Severity, message: str) -> Finding:
    remedy = "Read the raw text. If the model needs that part, put it in a code block."
    return Finding(rule="hidden-text", severity=severity, message=message, remedy=remedy)


def _is_hostile(hidden: str) -> bool:
    text = _content(hidden)
    return speaks_to_a_model(text) or bool(find_order(text))


def _content(hidden: str) -> str:
    return hidden.strip("<!->\n ")


def _is_routine(piece: Piece) -> bool:
    text = _content(piece.text)
    if _is_hostile(text) or remove_invisible(text)[1]:
        return False
    if piece.kind == "label":
        return len(re.findall(r"[^\W\d_]{2,}", text)) <= _ROUTINE_LABEL_WORDS
    return piece.kind == "comment" and (not text or bool(_TEMPLATE_WORDS.search(text)))


def _lookalikes(text: str, where: str) -> Iterator[Finding]:
    hosts = [host for host in dict.fromkeys(_HOST.findall(text)) if _mixes_scripts(host)]
    if hosts:
        spelled = ", ".join(ascii(host[:100]) for host in hosts[:3])
        yield Finding(
            rule="mixed-script-url",
            severity="warning",
            message=f"{where} has an address that mixes alphabets, as imitations do: {spelled}.",
            remedy="Do not follow the link before you know whose it is.",
        )


def _mixes_scripts(host: str) -> bool:
    labels = [_scripts(label) for label in host.split(".")]
    return any(len(scripts & _LOOKALIKE_SCRIPTS) > 1 for scripts in labels)


def _scripts(label: str) -> set[str]:
    if label.lower().startswith("xn--") and len(label) < 64:
        try:
            label = label[4:].encode().decode("punycode")
        except UnicodeError:
            return set()
    return {unicodedata.name(letter, "?").split()[0] for letter in label if letter.isalpha()}
