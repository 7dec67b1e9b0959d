"""The links that a reader of an issue sees, and which of them lead to a picture or a file."""

import re
from collections.abc import Callable, Iterator

from patchwarden.issues.markup import pieces
from patchwarden.records.finding import Finding

_ADDRESS = re.compile(r"https?://[^\s<>\"'`()\[\]|]+", re.I)
_ATTACHMENT = re.compile(
    r"!\[[^\]\n]{0,300}\][(\[][^\s)\]]+"
    r"|<(?:img|video)\b[^<>]{0,2000}>"
    r"|https://(?:[\w.-]{1,100}/(?:user-attachments|[\w.-]{1,100}/[\w.-]{1,100}/(?:files|assets))"
    r"|(?:private-)?user-images\.githubusercontent\.com|gist\.github\.com|pastebin\.com)/\S+",
    re.I,
)


def prose(markdown: str) -> str:
    """Return the text that is neither hidden nor code, where alone GitHub makes links."""
    markdown = markdown.replace("\r\n", "\n").replace("\r", "\n")
    gaps = {"label": "", "code": " … ", "comment": " ", "markup": " "}
    return "".join(gaps.get(kind, part) for kind, part in pieces(markdown))


def addresses(text: str) -> Iterator[str]:
    """Yield each web address, without its fragment or the sentence's punctuation."""
    for found in _ADDRESS.findall(text):
        yield found.replace("&amp;", "&").partition("#")[0].rstrip(".,:;!?*_~")


def unread_attachments(
    markdown: str, where: str, is_fetched: Callable[[str], bool]
) -> Iterator[Finding]:
    """Warn of the pictures and files that nobody will download."""
    if not _ATTACHMENT.search(markdown):
        return
    shown = prose(markdown)

    def target(link: str) -> str:
        _, by_label, label = link.rpartition("][")
        defined = by_label and re.search(rf"\[{re.escape(label)}\]:\s*(\S+)", shown, re.I)
        return defined[1] if defined else link

    links = map(target, _ATTACHMENT.findall(shown)[:100])
    if count := sum(not any(map(is_fetched, addresses(link))) for link in links):
        what = "a picture or file" if count == 1 else f"{count} pictures or files"
        yield Finding(
            rule="attachment-unread",
            severity="warning",
            message=f"{where} links to {what}, which the model cannot read.",
            remedy="Paste the text that matters into the issue, in a code block. The Action "
            "also reads what is attached on GitHub, and the command line takes --evidence.",
        )
