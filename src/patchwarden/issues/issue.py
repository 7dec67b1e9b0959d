"""From an issue to an incident, whose text is bounded, visible and free of secrets."""

import json
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AliasChoices,
    AliasPath,
    BaseModel,
    BeforeValidator,
    Field,
    PositiveInt,
    ValidationError,
)

from patchwarden.config.settings import Settings
from patchwarden.errors import InvalidInput
from patchwarden.host.secrets import Secrets
from patchwarden.host.text import json_remedy, read_text
from patchwarden.issues.hidden import TERMINAL_CODES, Visible, visible, visible_plain
from patchwarden.issues.links import unread_attachments
from patchwarden.issues.markup import pieces
from patchwarden.issues.prompt_injection import find_injection, halt_on_injection
from patchwarden.records.delivery import BODY_LIMIT, TITLE_LIMIT
from patchwarden.records.finding import Finding
from patchwarden.records.incident import Comment, Incident, Revision

_COMMENT_LENGTH = 8000
MOST_COMMENTS = 20
_LOOKS_LIKE_JSON = re.compile(r'\s*(?:\[\s*)?\{\s*["}]|\s*\[\s*\]\s*$')
_FRONT_MATTER = re.compile(r"---\n((?:[\w-]+:.*\n(?:[ -] .*\n)*)+)---\n")


_TRUSTED = ("OWNER", "MEMBER", "COLLABORATOR")


_GAP = "\n[…]\n"
_ERROR = re.compile(r"Traceback|[a-z]Error\b|Exception\b|\b(?:ERROR|FATAL|panic|stack)")


class _Comment(BaseModel):
    body: str | None = None
    login: str | None = Field(
        default=None,
        validation_alias=AliasChoices(AliasPath("user", "login"), AliasPath("author", "login")),
    )
    association: str | None = Field(
        default=None, validation_alias=AliasChoices("author_association", "authorAssociation")
    )
    minimized: bool | None = Field(default=None, validation_alias="isMinimized")


def _only_a_list(comments: object) -> object:
    """The REST API gives the number of comments under the same name."""
    return comments if isinstance(comments, list) else []


class GitHubIssue(BaseModel):
    """As GitHub writes it: a REST reply, an event, or `gh issue view --json`."""

    title: str
    body: str | None = None
    number: PositiveInt | None = None
    url: str | None = Field(default=None, validation_alias=AliasChoices("html_url", "url"))
    comments: Annotated[list[_Comment], BeforeValidator(_only_a_list)] = []

    def trusted_comments(self) -> list[Comment]:
        # GitHub shows a deleted account as "ghost".
        return [
            Comment(author=comment.login or "ghost", body=comment.body)
            for comment in self.comments
            if comment.body and comment.association in _TRUSTED and not comment.minimized
        ]


def read_issue(path: Path, settings: Settings, secrets: Secrets) -> Incident:
    """Read Markdown or text whose first line is the title, or GitHub's JSON."""
    what = f"The issue file {path}"
    text = read_text(path, "issue file", settings.limits.issue_kb, "limits.issue_kb")
    if not text.strip():
        raise InvalidInput(f"{what} is empty.", "Write a title, and below it what goes wrong.")
    if (document := _as_json(text, path)) is None:
        title, body = _title_and_body(text.strip())
        return make_incident(title=title, body=body, settings=settings, secrets=secrets)
    issue = parse_issue(document, what)
    return make_incident(
        title=issue.title,
        body=issue.body,
        number=issue.number,
        url=issue.url,
        comments=issue.trusted_comments(),
        settings=settings,
        secrets=secrets,
    )


def make_incident(
    *,
    title: str,
    body: str | None,
    number: int | None = None,
    url: str | None = None,
    comments: Iterable[Comment] = (),
    kind: Literal["issue", "ci"] = "issue",
    revision: Revision | None = None,
    is_fetched: Callable[[str], bool] = lambda url: False,
    settings: Settings,
    secrets: Secrets,
) -> Incident:
    """Clean an issue's text, or raise `Halted`. The caller has chosen whose comments to trust.

    `is_fetched` says which addresses the caller is going to download.
    """
    cleaner = _Cleaner(secrets, settings.limits.issue_kb * 1024, is_fetched)
    title = cleaner.title(title)
    body = cleaner.markdown(body or "", "The issue's body", BODY_LIMIT)
    if not title:
        raise InvalidInput("The issue has no visible title.", "Say in a line what goes wrong.")
    if revision:
        revision = Revision(
            tree=revision.tree,
            request=cleaner.markdown(revision.request, "The request to revise", _COMMENT_LENGTH),
            comments=cleaner.comments(revision.comments),
        )
    kept = cleaner.comments(comments)
    return Incident(
        kind=kind,
        title=title,
        body=body,
        number=number,
        url=secrets.redact(url) if url else None,
        comments=kept,
        revision=revision,
        findings=tuple(dict.fromkeys(cleaner.findings)),
    )


def gives_an_order(comment: str) -> bool:
    """Say whether a comment would halt the run."""
    return find_injection(visible(comment, "A comment").text) is not None


class _Cleaner:
    """Cleans the parts of one issue, and collects what there is to say about them."""

    def __init__(self, secrets: Secrets, most_read: int, is_fetched: Callable[[str], bool]) -> None:
        self._is_fetched = is_fetched
        self._secrets = secrets
        self._most_read = most_read
        self.findings: list[Finding] = []

    def title(self, text: str) -> str:
        where = "The issue's title"
        return " ".join(self._finish(visible_plain(text, where), where, TITLE_LIMIT).split())

    def markdown(self, text: str, where: str, limit: int) -> str:
        if len(text) > self._most_read:
            self._cut(f"{where} was read only up to limits.issue_kb.")
        self.findings += unread_attachments(text[: self._most_read], where, self._is_fetched)
        return self._finish(visible(text[: self._most_read], where), where, limit)

    def comments(self, comments: Iterable[Comment]) -> tuple[Comment, ...]:
        given = list(comments)
        if len(given) > MOST_COMMENTS:
            self._cut(f"Only the last {MOST_COMMENTS} of {len(given)} comments were read.")
        kept = []
        for comment in given[-MOST_COMMENTS:]:
            if body := self.markdown(comment.body, "A comment", _COMMENT_LENGTH):
                kept.append(comment.model_copy(update={"body": body}))
        return tuple(kept)

    def _finish(self, shown: Visible, where: str, limit: int) -> str:
        self.findings += shown.findings
        # Redaction follows the removal, which can join a secret's halves, and precedes the cut.
        text = self._secrets.redact(shown.text)
        if text != shown.text:
            message = f"{where} held what looks like a secret, which was redacted."
            remedy = "If it is real, revoke it."
            self.findings.append(
                Finding(rule="redacted-secret", severity="warning", message=message, remedy=remedy)
            )
        text = text.rstrip().lstrip("\n")
        halt_on_injection(text, where)
        if len(text) > limit:
            self._cut(f"{where} was cut from {len(text):,} to {limit:,} characters.")
        return without_middle(text, limit)

    def _cut(self, message: str) -> None:
        remedy = "Keep the report short, and attach long output as evidence."
        self.findings.append(
            Finding(rule="text-cut", severity="warning", message=message, remedy=remedy)
        )


def _as_json(text: str, path: Path) -> object:
    """Return None for text. A title may begin with a brace, or be `[]`."""
    named_json = path.suffix.lower() == ".json"
    if not named_json and not _LOOKS_LIKE_JSON.match(text):
        return None
    try:
        return json.loads(text) or {}
    except (ValueError, RecursionError) as error:
        if named_json or re.search(r'"(?:title|issue|url)"\s*:', text[:2000]):
            raise InvalidInput(
                f"The issue file {path} is not valid JSON: {error}.", json_remedy(error)
            ) from error
        return None


def _title_and_body(text: str) -> tuple[str, str]:
    if matter := _FRONT_MATTER.match(text):
        text = text[matter.end() :].lstrip()
        if named := re.search(r"(?m)^title: *(\S.*)", matter[1]):
            return named[1].strip("\"' "), text
    # A template's comment above the title belongs to the body, where it is removed.
    start = 0
    for kind, part in pieces(text) if text.startswith("<!--") else ():
        if kind != "comment" and part.strip():
            break
        start += len(part)
    line, _, body = text[start:].lstrip().partition("\n")
    body = re.sub(r"\A(?:=+|-+) *(?:\n|\Z)", "", body)
    title = re.sub(r"^#{1,6}\s+", "", TERMINAL_CODES.sub("", line))
    if len(title) > TITLE_LIMIT:  # The first line is a paragraph, of which nothing may be lost.
        title, body = re.sub(r" \S{0,80}$", "", title[: TITLE_LIMIT - 1]) + "…", f"{line}\n{body}"
    return title, text[:start] + body


def parse_issue(document: Any, what: str) -> GitHubIssue:
    """`what` is, say, "The issue file x.json"."""
    if isinstance(document, list) and len(document) == 1:
        document = document[0]
    remedy = "Save one issue with `gh issue view NUMBER --json title,body,number,url,comments`."
    if not isinstance(document, dict):
        raise InvalidInput(f"{what} is JSON, but not one issue.", remedy)
    if isinstance(document.get("issue"), dict):
        comments = [document["comment"]] if document.get("comment") else []
        document = {**document["issue"], "comments": comments}
    try:
        return GitHubIssue.model_validate(document)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"]))
        raise InvalidInput(
            f"{what} is not a GitHub issue ({place}: {problem['msg']}).", remedy
        ) from error


def without_middle(text: str, limit: int) -> str:
    """Keep both ends, and the first error between them.

    A report opens with the symptom, and pasted output ends with the error.
    """
    if len(text) <= limit:
        return text
    third = (limit - 2 * len(_GAP)) // 3
    if error := _ERROR.search(text, third, len(text) - third):
        start = min(max(third, error.start() - third // 3), len(text) - 2 * third)
        return _GAP.join((text[:third], text[start : start + third], text[-third:]))
    half = (limit - len(_GAP)) // 2
    return text[:half] + _GAP + text[-half:]
