"""From a model's replacement to a suggestion that one click commits.

It is the only text of a model's that can act, so it is held to the rules for a model's patch. One
that is withheld costs only itself: its finding is still posted.
"""

import codecs
from dataclasses import dataclass

import yaml

from patchwarden.config.settings import Settings
from patchwarden.errors import UnusablePatch
from patchwarden.host.repository import Entry
from patchwarden.host.secrets import REDACTED, Secrets
from patchwarden.languages.roles import derive
from patchwarden.languages.source import SourceFile
from patchwarden.languages.syntax import Grammar, ParseLimit
from patchwarden.languages.table import syntax_error, syntax_of
from patchwarden.publish import markdown
from patchwarden.records.finding import errors
from patchwarden.records.patch import Base
from patchwarden.records.review import LONGEST_SUGGESTION, RawFinding, Suggestion
from patchwarden.review.changes import FileChange, FileDiff, PullRequestDiff, lines_of
from patchwarden.verifier.rules.secret import secret
from patchwarden.verifier.rules.table import judge


class Withheld(Exception):
    """Its text completes "Each ...", and quotes nothing of the model's."""


@dataclass(frozen=True)
class SuggestionChecker:
    """Applies a replacement to the head, in Git alone, and reads what comes of it."""

    comparison: PullRequestDiff
    head: Base
    settings: Settings
    secrets: Secrets

    def check(
        self, claim: RawFinding, file: FileChange, span: range, diff: FileDiff | None
    ) -> Suggestion:
        """Return the suggestion for these lines of the head, or raise `Withheld`."""
        assert file.new, "the quote was found in it"
        old = self.comparison.repository.blob(file.new.blob)
        lines = lines_of(old)
        new_lines = _replacement(claim, lines, span)
        text = "\n".join(new_lines)
        if len(text) > LONGEST_SUGGESTION:
            raise Withheld("is too long")
        # The model saw a placeholder where the file has a secret, and would write that over it.
        if REDACTED in text or self.secrets.redact(text) != text:
            raise Withheld("holds a secret")
        if markdown.suggestion(text) is None:
            raise Withheld("holds what a comment cannot show as it is")
        new = _spliced(old, span, new_lines)
        self._require_allowed(
            file.path, Entry(file.new.mode, self.comparison.repository.store(new))
        )
        if _breaks_syntax(file.path, old, new):
            raise Withheld("would leave the file with a syntax error")
        one_click = diff is not None and diff.can_replace(span)
        return Suggestion(start_line=span[0], line=span[-1], text=text, one_click=one_click)

    def _require_allowed(self, path: str, entry: Entry) -> None:
        repository = self.comparison.repository
        try:
            tree = repository.edit(self.head.tree, {path: entry})
            candidate = derive(repository, self.head, tree, self.settings.layout)
        except UnusablePatch as error:
            raise Withheld(f"is refused by the rule {error.rule}") from error
        findings = judge(candidate, repository, self.settings).findings
        # A value that only looks like a password is a warning in a patch. Here nobody is warned.
        if found := errors(findings) or [each for each in findings if each.rule == secret.name]:
            raise Withheld(f"is refused by the rule {found[0].rule}")


def _replacement(claim: RawFinding, lines: list[str], span: range) -> list[str]:
    """Return the lines that take the span's place. GitHub replaces only whole lines."""
    old = lines[span[0] - 1 : span[-1]]
    quoted, new = (_rows(text) for text in (claim.quote, claim.replacement))
    if _bare(quoted) != _bare(old):
        raise Withheld("does not quote the whole lines that it replaces")
    if claim.line not in span and sum(_bare([line]) == _bare(old[:1]) for line in lines) > 1:
        raise Withheld("names another line than it quotes, and could mean several")
    if new[0].lstrip().startswith("```") and not old[0].lstrip().startswith("```"):
        raise Withheld("is fenced")
    new = _indented(new, quoted, old)
    if new in (old, quoted):
        raise Withheld("changes nothing")
    before, after = lines[: span[0] - 1][-1:], lines[span[-1] :][:1]
    if (new[:1] == before != old[:1]) or (new[-1:] == after != old[-1:]):
        raise Withheld("repeats a line beside those that it replaces")
    return new


def _indented(new: list[str], quoted: list[str], old: list[str]) -> list[str]:
    """Give back the indentation that a model left off both its quote and its replacement."""
    indent = _indent(old[0])
    if _indent(quoted[0]) == indent or _indent(new[0]) == indent:
        return new
    rest = [line for line in new[1:] if line.strip()]
    if not _indent(quoted[0]) and not _indent(new[0]):
        if not rest or (len(old) > 1 and quoted[1:] == old[1:]):
            return [indent + new[0], *new[1:]]
        is_shifted = len(old) > 1 and _shifted(quoted, indent) == _shifted(old, "")
        if is_shifted or not all(line.startswith(indent) for line in rest):
            return _shifted(new, indent)
    raise Withheld("leaves its indentation in doubt")


def _spliced(content: bytes, span: range, new: list[str]) -> bytes:
    """Return the file as the click would leave it, with its own line endings."""
    if content.decode(errors="replace").encode() != content:
        raise Withheld("is for a file that is not UTF-8")
    if span[0] == 1 and content.startswith(codecs.BOM_UTF8):
        raise Withheld("would replace the byte-order mark")
    rows = content.split(b"\n")
    end = b"\r" * rows[span[0] - 1].endswith(b"\r")
    rows[span[0] - 1 : span[-1]] = (line.encode() + end for line in new)
    return b"\n".join(rows)


def _breaks_syntax(path: str, old: bytes, new: bytes) -> bool:
    """Trust a strict parser only with a file that it took before. In doubt, it breaks."""
    try:
        return bool(syntax_error(path, new)) or (_parses(path, old) and not _parses(path, new))
    except (ParseLimit, RecursionError):
        return True


def _parses(path: str, content: bytes) -> bool:
    name = path.lower()
    if name.endswith((".json", ".toml")):
        return SourceFile(path, content).settings is not None
    if name.endswith((".yml", ".yaml")):
        try:
            # Only events: no alias is expanded, and no object made.
            return bool(list(yaml.parse(content, yaml.SafeLoader)))
        except yaml.YAMLError:
            return False
    syntax = syntax_of(name)
    return isinstance(syntax, Grammar) and not syntax.parse(content)[0].has_error


def _rows(text: str) -> list[str]:
    """A quote is found by its words, so blank lines round it and its replacement mean nothing."""
    rows = text.replace("\r\n", "\n").split("\n")
    filled = [index for index, row in enumerate(rows) if row.strip()]
    return rows[filled[0] : filled[-1] + 1]


def _bare(lines: list[str]) -> str:
    return "".join("".join(lines).split())


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _shifted(lines: list[str], indent: str) -> list[str]:
    return [indent + line if line.strip() else "" for line in lines]
