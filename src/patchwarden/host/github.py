"""Requests to GitHub through PyGithub, repeated only where that cannot do a thing twice.

PyGithub's own retry repeats POSTs, and its objects fetch again for each field that a reply left
out. So only its requester is used, with the rules for waiting and retrying kept here.
"""

import copy
import math
import re
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Self, TypeVar
from urllib.parse import parse_qsl, urlsplit

import requests
from github import Auth, Github, GithubException

from patchwarden.errors import GitHubError, InvalidInput
from patchwarden.host.deadline import Deadline

T = TypeVar("T")

TIMEOUT_SECONDS = 30
BACKOFF_SECONDS: tuple[float, ...] = (1, 2, 4)
RATE_LIMIT_SECONDS: float = 60
"""What GitHub asks for when a rate limit names no time."""
PATIENCE_SECONDS = 130
"""The longest that one request may spend waiting in all."""

_NEXT_PAGE = re.compile(r'<([^>]+)>;\s*rel="next"')
_REMEDIES = {
    401: "Check the token: it is wrong, or has expired.",
    404: "Check that it exists, and that the token may see it.",
}
_CAUSES = {
    "not accessible": "Give the job `contents: write`, `issues: write` and `pull-requests: write`.",
    r"\blocked": "Unlock the conversation, and ask again: this token cannot comment on it.",
    "archived": "Unarchive the repository.",
    "interactions .* restricted": "Lift the interaction limit, in the repository's settings.",
    "saml": "Authorise the token for the organisation's single sign-on.",
    "allow list": "Use a runner whose address the organisation allows.",
}
"""By what GitHub says, as it answers 403 for many reasons."""


class Refused(GitHubError):
    """GitHub understood a request and said no, so sending it again would not help."""

    def __init__(self, request: str, status: int, said: str) -> None:
        known = (remedy for words, remedy in _CAUSES.items() if re.search(words, said.lower()))
        remedy = next(known, _REMEDIES.get(status, ""))
        super().__init__(f"GitHub answered {status} to {request}: {said}.", remedy)
        self.request = request
        self.status = status
        self.said = said


class Unavailable(GitHubError):
    """A request failed for now. Unless it met a rate limit, it may yet have taken effect."""

    def __init__(self, request: str, why: str, wait: float = 0) -> None:
        super().__init__(
            f"GitHub did not serve {request}: {why}.", "Run the job again later: that is safe."
        )
        self.wait = wait


class Connection:
    """One token's way to the REST API, which waits out rate limits within a deadline."""

    def __init__(self, api_url: str, token: str | None, deadline: Deadline) -> None:
        address = urlsplit(api_url)
        if address.scheme not in ("http", "https") or not address.hostname:
            raise InvalidInput(
                f"GITHUB_API_URL is not a web address: {api_url!r}.",
                "Set it to something like https://github.example.com/api/v3.",
            )
        if token and not (token.isascii() and token.isprintable() and " " not in token):
            raise InvalidInput("The GitHub token holds a character that none has.", "Set it again.")
        self._deadline = deadline
        self._headers: dict[str, str] = {}
        self._requester = Github(
            auth=Auth.Token(token) if token else None,
            base_url=api_url.rstrip("/"),
            timeout=TIMEOUT_SECONDS,
            user_agent="patchwarden",
            retry=None,
            seconds_between_requests=None,
            seconds_between_writes=None,
        ).requester

    def accepting(self, media_type: str) -> Self:
        """Return a view that asks for another form of the replies."""
        view = copy.copy(self)
        view._headers = {"Accept": media_type}
        return view

    def query(self, text: str, **variables: object) -> Any:
        """Return the data of a GraphQL query."""
        fields = {"query": text, "variables": variables}
        reply = self.call("POST", self._requester.graphql_url, fields)
        if not isinstance(reply, dict) or not reply.get("data"):
            raise GitHubError(f"GitHub did not answer a query: {str(reply)[:300]}")
        return reply["data"]

    def send(self, verb: str, path: str, body: object = None) -> Any:
        """Send a request once."""
        return self._exchange(verb, path, body, {})[1]

    def call(self, verb: str, path: str, body: object = None) -> Any:
        """Send a request that does no harm if it arrives twice."""
        return self.persist(lambda: self.send(verb, path, body))

    def find(self, path: str) -> Any:
        """Return what is at a path, or None."""
        try:
            return self.call("GET", path)
        except Refused as error:
            if error.status == 404:
                return None
            raise

    def pages(self, path: str, key: str | None = None, **query: str) -> Iterator[Any]:
        """Yield the items of a paged list, which the reply holds under `key` if one is given."""
        wanted = {**query, "per_page": "100"}
        while True:
            headers, reply = self.persist(lambda: self._exchange("GET", path, None, wanted))
            items = reply.get(key) if key and isinstance(reply, dict) else reply
            if not isinstance(items, list):
                raise GitHubError(f"GitHub's reply to {path} is no list.", "Check GITHUB_API_URL.")
            yield from items
            # Only the query is taken from the link, so that the token goes to no other address.
            link = _NEXT_PAGE.search(headers.get("link", ""))
            following = wanted | dict(parse_qsl(urlsplit(link[1]).query)) if link else wanted
            if following == wanted:
                return
            wanted.update(following)

    def download_tail(self, path: str, limit: int) -> bytes:
        """Return the end of a file to which GitHub redirects. The token is not sent there."""

        def download() -> bytes:
            headers, reply = self._exchange("GET", path, None, {})
            if "location" not in headers:
                return str((reply or {}).get("data", "")).encode()[-limit:]
            tail = b""
            try:
                with requests.get(headers["location"], stream=True, timeout=TIMEOUT_SECONDS) as got:
                    got.raise_for_status()
                    for chunk in got.iter_content(1 << 20):
                        self._deadline.check()
                        tail = (tail + chunk)[-limit:]
            except requests.RequestException as error:
                raise Unavailable(f"GET {path}", type(error).__name__) from error
            return tail

        return self.persist(download)

    def persist(self, step: Callable[[], T]) -> T:
        """Repeat a step while GitHub is unavailable. A step that creates must first look."""
        pauses, waited = iter(BACKOFF_SECONDS), 0.0
        while True:
            try:
                return step()
            except Unavailable as error:
                wait = max(error.wait, next(pauses, math.inf))
                waited += wait
                if waited > PATIENCE_SECONDS:
                    # Of another class, so that a step around this one does not start over.
                    raise GitHubError(error.message, error.remedy) from error
                self._sleep(wait)

    def _sleep(self, seconds: float) -> None:
        self._deadline.sleep(seconds)

    def _exchange(
        self, verb: str, path: str, body: object, query: dict[str, str]
    ) -> tuple[dict[str, Any], Any]:
        request = f"{verb} {path}"
        try:
            return self._requester.requestJsonAndCheck(verb, path, query, {**self._headers}, body)
        except GithubException as error:
            raise _explain(request, error) from error
        except (requests.RequestException, ValueError) as error:  # ValueError: a reply cut short
            raise Unavailable(request, type(error).__name__) from error
        except RuntimeError as error:  # a redirect to another host
            raise GitHubError(f"{error}.", "Check GITHUB_API_URL.") from error


def _explain(request: str, error: GithubException) -> GitHubError:
    data = error.data if isinstance(error.data, dict) else {}
    details = [e.get("message") if isinstance(e, dict) else e for e in data.get("errors") or ()]
    said = ": ".join(str(part) for part in (data.get("message"), *details) if part)
    said = said[:500].rstrip(".") or "no reason given"
    headers = error.headers or {}
    limited = "retry-after" in headers or "rate limit" in said.lower()
    if error.status == 429 or (error.status == 403 and limited):
        wait = _rate_limit_wait(headers)
        return Unavailable(request, f"the rate limit is reached for {wait:.0f} s more", wait)
    if error.status >= 500:
        return Unavailable(request, f"it answered {error.status}")
    return Refused(request, error.status, said)


def _rate_limit_wait(headers: Mapping[str, str]) -> float:
    after, reset = headers.get("retry-after", ""), headers.get("x-ratelimit-reset", "")
    if after.isdecimal():
        return int(after)
    if headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(0, int(reset) + 1 - time.time())
    return RATE_LIMIT_SECONDS
