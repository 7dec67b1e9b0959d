"""Code that the rules cannot read is not passed in silence."""

from collections.abc import Iterator

from patchwarden.languages.python.syntax import UNPARSED
from patchwarden.languages.python.tree import shape
from patchwarden.languages.source import SourceFile
from patchwarden.languages.syntax import Sign
from patchwarden.verifier.rules.rule import Hit, Patch, added, rule


@rule("warning", remedy="Read this code with care, or write it in plainer syntax.")
def unreadable_code(patch: Patch) -> Iterator[Hit]:
    """New code is too large, too deeply nested or too new in syntax to be fully analysed."""
    files = [file for file in patch.code("source", "test", "docs") if not file.is_sample]
    for file in files:
        if file.new.is_too_slow:
            message = "Parsing the file ran out of time, so the rules for code did not see it."
            yield Hit(message, file.path, severity="error")
        elif not file.new.is_readable:
            yield Hit("The file cannot be parsed, so the rules for code did not see it.", file.path)
    for file, sign in added(files, _unparsed):
        yield Hit("A statement could be checked only by its tokens.", file.path, sign.line)


def _unparsed(source: SourceFile) -> Iterator[Sign]:
    for node, name in source.module.references:
        if name == UNPARSED:
            yield Sign(node.lineno, name, shape(source.module.parents[node]))
