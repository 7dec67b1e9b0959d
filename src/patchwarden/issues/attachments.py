"""Saying that an issue's pictures and files were not read. Nothing is ever downloaded."""

import re
from collections.abc import Iterator

from patchwarden.issues.markup import pieces
from patchwarden.records.finding import Finding

_ATTACHMENT = re.compile(
    r"!\[[^\]\n]{0,300}\][(\[][^\s)\]]+"
    r"|<(?:img|video)\b[^<>]{0,2000}>"
    r"|https://(?:[\w.-]{1,100}/(?:user-attachments|[\w.-]{1,100}/[\w.-]{1,100}/(?:files|assets))"
    r"|(?:private-)?user-images\.githubusercontent\.com|gist\.github\.com|pastebin\.com)/\S+",
    re.I,
)


def unread_attachments(markdown: str, where: str) -> Iterator[Finding]:
    if not _ATTACHMENT.search(markdown):
        return
    markdown = markdown.replace("\r\n", "\n").replace("\r", "\n")
    shown = "".join(part for kind, part in pieces(markdown) if kind not in ("code", "comment"))
    if count := len(_ATTACHMENT.findall(shown)):
        what = "a picture or file" if count == 1 else f"{count} pictures or files"
        yield Finding(
            rule="attachment-unread",
            severity="warning",
            message=f"{where} links to {what}, which the model cannot read.",
            remedy="Paste the text that matters into the issue, in a code block.",
        )
