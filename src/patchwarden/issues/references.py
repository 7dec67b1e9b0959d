"""The issues that a text names, and those that it closes, in GitHub's own syntax."""

import re

from patchwarden.issues.links import prose

_REFERENCE = (
    r"(?:(?<![\w/])(?:(?P<short>[\w.-]{1,100}/[\w.-]{1,100})?#|gh-)"
    r"|<?(?P<long>https?://[^\s/]{1,200}/[\w.-]{1,100}/[\w.-]{1,100})/issues/)"
    r"(?P<number>[1-9][0-9]{0,9})\b"
)
_ANY = re.compile(_REFERENCE, re.I)
_CLOSING = re.compile(
    rf"(?<![^\W_])(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)[*_]{{0,3}}:?[*_]{{0,3}}[ \t]{{1,9}}"
    rf"(?:[*_]{{1,3}}|\[[^\]\n]{{0,100}}\]\()?{_REFERENCE}",
    re.I,
)


def closed_by(description: str, repository_url: str) -> list[int]:
    """Return the repository's issues that a pull request's description closes, in its order."""
    if not _CLOSING.search(description):
        return []
    found = _CLOSING.finditer(prose(description))
    return list(dict.fromkeys(int(m["number"]) for m in found if _is_at(m, repository_url)))


def named_in(words: str, repository_url: str) -> tuple[int, bool] | None:
    """Return the first issue that a command's words name, and whether it is the repository's."""
    bare = re.sub(r"^(?:against )?(?:issue )?(?=\d+\W*$)", "#", words.strip(), flags=re.I)
    found = _ANY.search(bare)
    return (int(found["number"]), _is_at(found, repository_url)) if found else None


def _is_at(reference: re.Match[str], repository_url: str) -> bool:
    home, other = repository_url.lower(), (reference["short"] or reference["long"] or "").lower()
    return not other or other == home or home.endswith(f"/{other}")
