"""A commit is made of raw bytes, so a file that Git would have converted shows as modified."""

import re
from collections.abc import Iterator

from patchwarden.host.path_rules import attributes
from patchwarden.verifier.rules.rule import Hit, Patch, rule

_EXPANDED_ID = re.compile(rb"\$Id:[^$\n]{0,200}\$")


@rule(
    "error",
    remedy="Leave a file of Git LFS out, and have the test build its data. End lines with LF.",
)
def dirty_checkout(patch: Patch) -> Iterator[Hit]:
    """The patch writes a file that .gitattributes gives to Git LFS, or has Git convert."""
    written = {file.path: file for file in patch.files if file.new.content}
    control, paths = patch.governing(".gitattributes", written)
    for path, given in attributes(control, paths).items() if control else ():
        old, new = written[path].old.content, written[path].new.content
        is_pointer = written[path].change.new in patch.deleted and new.startswith(
            b"version https://"
        )
        is_text = given.get("text") == "set" or ("eol" in given and "text" not in given)
        if given.get("filter") == "lfs":
            if not is_pointer:
                yield Hit("The file belongs in Git LFS, where a patch cannot put it.", path)
        elif given.get("filter", "unset") != "unset":
            message = f"The file was not put through the Git filter `{given['filter']}`."
            yield Hit(message, path, severity="warning")
        if is_text and b"\r\n" in new and b"\r\n" not in old:
            yield Hit("The file has CRLF line ends, which .gitattributes has Git convert.", path)
        has_ident = given.get("ident") == "set"
        if has_ident and _EXPANDED_ID.search(new) and not _EXPANDED_ID.search(old):
            yield Hit("The file has an expanded $Id$, which .gitattributes has Git convert.", path)
