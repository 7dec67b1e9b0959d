"""A reviewer cannot read binary content."""

import re
from collections.abc import Iterator
from json import detect_encoding

from patchwarden.languages.source import SourceFile
from patchwarden.verifier.rules.rule import Hit, Patch, rule

_NOT_TEXT = re.compile(r"[\x01-\x07\x0e-\x1a\x1c-\x1f\x7f]")
_LFS_POINTER = b"version https://git-lfs."


@rule("error", remedy="Leave the file out. Have the test build the bytes that it needs.")
def binary_file(patch: Patch) -> Iterator[Hit]:
    """The patch adds or changes a binary file or a Git LFS pointer."""
    for file in patch.files:
        if file.change.new in patch.deleted:
            continue
        if file.new.content.startswith(_LFS_POINTER):
            yield Hit("The file points to content in Git LFS.", file.path)
        elif _is_wide_text(file.old) and _is_wide_text(file.new):
            message = "The file is UTF-16 or UTF-32 text, so a diff does not show its change."
            yield Hit(message, file.path, severity="warning")
        elif _is_binary(file.new):
            yield Hit("The file is binary.", file.path)


def _is_wide_text(source: SourceFile) -> bool:
    return detect_encoding(source.content) in ("utf-16", "utf-32") and "\0" not in source.text


def _is_binary(source: SourceFile) -> bool:
    # Text in a legacy encoding is not UTF-8 either, but it has no control bytes.
    return b"\0" in source.content or (
        "\ufffd" in source.text and bool(_NOT_TEXT.search(source.text))
    )
