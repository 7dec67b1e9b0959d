"""Wording a title in a project's style. The words are the issue's, never the model's."""

import re
from collections.abc import Sequence
from posixpath import commonpath, dirname

from patchwarden.conventions.history import TYPES
from patchwarden.records.conventions import TitleStyle

_KIND = (
    r"(?:bug(?:[ -]?(?:fix|report))?|fix|feat(?:ure)?(?:[ -]request)?|enh(?:ancement)?"
    r"|docs?|refactor)"
)
# What an issue form or a reporter puts first, and our own prefix would repeat.
_LABEL = re.compile(
    rf"^(?:[\u2190-\u2bff\U0001f000-\U0001faff\ufe0f ]*"
    rf"(?:\[\W*{_KIND}\]:?|{_KIND}(?:\([^()]*\))?!?(?::| -)) +)+",
    re.I,
)
_FIX = re.compile(r"^fix(?:e[sd])? +(?=\S)", re.I)
_CONTAINERS = ("src", "lib", "source", "pkg", "packages")


def bare(title: str) -> str:
    """Return an issue's title without a label such as "[Bug]"."""
    return _LABEL.sub("", title) or title


def styled(
    style: TitleStyle, kind: str, title: str, paths: Sequence[str], *, is_order: bool
) -> str:
    """Return a subject for a change to these paths. `is_order` if the title says what is done."""
    words, scope = bare(title), scope_of(style, paths)
    if style.form == "plain":
        names = "feature|feat" if kind == "feature" else kind
        title = title if re.match(rf"(?:{names})[:(]", title, re.I) else words
        if is_order or re.match(rf"(?:{names})[ :(]", title, re.I):
            return _cased(title, style.capital)
        return _cased(f"{kind.capitalize()}: ", style.capital) + _cased(words, style.capital)
    if style.form == "area":
        words = words.removeprefix(f"{scope}: ")
    if style.form in ("area", "emoji"):
        # An issue's title names the fault, and nothing else here says that it is mended.
        if kind == "fix" and not is_order and not _FIX.match(words):
            words = f"Fix {_cased(words, False)}"
    elif kind == "fix":
        words = _FIX.sub("", words)
    word = type_of(style, kind)
    prefix = {
        "conventional": f"{word}({scope}):" if scope else f"{word}:",
        "tag": f"[{word}]",
        "emoji": word,
        "area": f"{scope or 'all'}:",
    }[style.form]
    return f"{prefix} {_cased(words.rstrip('.') or words, style.capital)}"


def filled(pattern: str, values: dict[str, str]) -> str:
    """Fill in `pull_request.title`. An empty value takes its brackets, `#` or colon with it."""
    for name in (name for name, value in values.items() if not value):
        spot = rf"#?\{{{name}\}}"
        pattern = re.sub(
            rf"\([^(){{}}]*{spot}\)|\[[^\[\]{{}}]*{spot}\]|^{spot}:|{spot}", "", pattern
        )
    return " ".join(re.sub(r"\{(\w+)\}", lambda spot: values.get(spot[1], ""), pattern).split())


def type_of(style: TitleStyle, kind: str) -> str:
    """Return the project's word for a kind of work, or else that of Conventional Commits."""
    return style.types.get(kind, TYPES[kind][0])


def scope_of(style: TitleStyle, paths: Sequence[str]) -> str:
    """Return a scope in use that names all these paths. One is made up only if all have one."""
    if not paths:
        return ""
    folder = commonpath([dirname(path) for path in paths])
    if style.by_folder and style.always_scoped and folder:
        return folder
    # Without its ending, a file's name is a part like any other.
    places = ["/" + re.sub(r"\.[^/]*$", "", path.lower()) + "/" for path in paths]
    known = [s for s in style.scopes if all(f"/{s.lower()}/" in place for place in places)]
    if known := [scope for scope in known if scope not in _CONTAINERS] or known:
        return max(known, key=lambda scope: scope.count("/"))
    if not style.always_scoped:
        return ""
    parts = [part for part in commonpath(places).split("/") if part and part not in _CONTAINERS]
    return parts[0] if parts else ""


def _cased(words: str, capital: bool | None) -> str:
    """Change only an ordinary word: `parseURL`, `HTTP` and `os.path` are names."""
    if capital is None or not re.match(r"(?:[A-Za-z][a-z'-]+|[Aa])[:,]?(?: |$)", words):
        return words
    return (words[0].upper() if capital else words[0].lower()) + words[1:]
