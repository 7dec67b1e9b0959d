"""Downloading what people attach to an issue, from this GitHub host and its storage alone."""

import html
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from urllib.parse import urljoin

import requests
from urllib3.exceptions import HTTPError

from patchwarden.errors import GitHubError
from patchwarden.host.deadline import Deadline

_WAIT_SECONDS = 15
_MOST_REDIRECTS = 4
_PUBLIC_SERVER = "https://github.com"

# No part of a path is "." or "..", in any spelling: a client would resolve it to another page.
_PART = r"(?!(?:\.|%2e){1,2}(?:[/?]|$))(?:(?!%2f|%5c)[\w.~%+@=,-])+"
_QUERY = r"(?:\?[\w.~%+=&/:;,*-]*)?"
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
# Whole names: anyone can have a bucket, or a file on raw.githubusercontent.com.
_PICTURE_HOSTS = (
    r"https://(?:(?:private-)?user-images\.githubusercontent\.com"
    r"|github-production-user-asset-6210df\.s3\.amazonaws\.com)"
)
_FILE_HOSTS = (
    r"https://(?:objects(?:-origin)?\.githubusercontent\.com"
    r"|github-production-repository-file-5c1aeb\.s3\.amazonaws\.com)"
)


class NotDownloaded(Exception):
    """Says why, and holds no address: a signed one is a secret."""


class _Denied(NotDownloaded):
    """It may be there for someone who has signed in."""


class Addresses:
    """Where a GitHub host keeps attachments."""

    def __init__(self, server_url: str) -> None:
        self.server = server_url.rstrip("/").lower()
        scheme, _, host = map(re.escape, self.server.partition("://"))
        own = (
            rf"{scheme}://{host}/(?:user-attachments/(?:assets|files/\d+)"
            rf"|(?!user-attachments/){_PART}/{_PART}/(?:assets|files)/\d+)/{_PART}"
        )
        if self.server == _PUBLIC_SERVER:
            linked, stored = rf"{_PICTURE_HOSTS}/\d+/{_PART}", _FILE_HOSTS
        else:
            # Enterprise Server, without and with subdomain isolation; and ghe.com.
            media = rf"{scheme}://(?:{host}/storage|media\.{host})"
            linked = rf"{media}/user/\d+/files/{_PART}"
            stored = rf"(?:{media}|{scheme}://objects(?:-origin)?\.{host})"
        self._attachment = re.compile(rf"(?:{own}|{linked}){_QUERY}", re.I | re.A)
        self._storage = re.compile(rf"{stored}(?:/{_PART})+{_QUERY}", re.I | re.A)

    def is_attachment(self, url: str) -> bool:
        return bool(self._attachment.fullmatch(url))

    def may_lead_to(self, url: str) -> bool:
        return self.is_attachment(url) or bool(self._storage.fullmatch(url))

    def is_on_host(self, url: str) -> bool:
        return url.lower().startswith(f"{self.server}/")


@dataclass(frozen=True)
class Downloader:
    """What is public is fetched with no token."""

    addresses: Addresses
    deadline: Deadline
    token: str
    is_private: bool
    rendered: Callable[[], Iterable[str]]
    """Gives the issue and its comments as HTML, in which GitHub signs each picture's address."""

    def download(self, url: str, limit: int) -> bytes:
        """Raise `NotDownloaded`, or as the deadline does."""
        try:
            return self._follow(url, limit)
        except _Denied:
            # A hidden file on a public issue is another repository's, and not for our token to
            # open. An Enterprise Server may hide even public ones.
            is_open = self.addresses.server == _PUBLIC_SERVER and not self.is_private
            if is_open or not self.token:
                raise
        # Of a private repository's attachments, an app's token gets only the signed pictures.
        if signed := self._signed(url):
            return self._follow(signed, limit)
        return self._follow(url, limit, self.token)

    def _signed(self, url: str) -> str | None:
        if not (named := re.search(_UUID, url)):
            return None
        try:
            pages = "\n".join(self.rendered())
        except GitHubError:
            return None
        sources = map(html.unescape, re.findall(r'\b(?:src|href)="([^"]+\?[^"]+)"', pages))
        same = (each for each in sources if named[0] in each.partition("?")[0])
        return next(filter(self.addresses.may_lead_to, same), None)

    def _follow(self, url: str, limit: int, token: str = "") -> bytes:
        for _ in range(_MOST_REDIRECTS + 1):
            if not self.addresses.may_lead_to(url):
                # Such as the page for signing in.
                kind = _Denied if self.addresses.is_on_host(url) else NotDownloaded
                raise kind("it leads away from GitHub's storage")
            # A signed address takes no token, and storage never gets one.
            wants_token = self.addresses.is_on_host(url) and self.addresses.is_attachment(url)
            try:
                with self._get(url, token if wants_token else "") as reply:
                    if not reply.is_redirect:
                        return self._content(reply, limit)
                    url = urljoin(url, reply.headers["location"])
            except (requests.RequestException, HTTPError, ValueError) as error:
                raise NotDownloaded(f"the download failed ({type(error).__name__})") from error
        raise NotDownloaded("it redirects too often")

    def _get(self, url: str, token: str) -> requests.Response:
        def authorise(request: requests.PreparedRequest) -> requests.PreparedRequest:
            if token:
                request.headers["Authorization"] = f"token {token}"
            return request

        self.deadline.check()
        # Without `auth`, the client would send a login from ~/.netrc.
        return requests.get(
            url, auth=authorise, stream=True, allow_redirects=False, timeout=_WAIT_SECONDS
        )

    def _content(self, reply: requests.Response, limit: int) -> bytes:
        if reply.status_code != 200:
            kind = _Denied if reply.status_code in (400, 401, 403, 404) else NotDownloaded
            raise kind(f"GitHub answered {reply.status_code}")
        is_page = reply.headers.get("content-type", "").startswith("text/html")
        if is_page and "content-disposition" not in reply.headers:
            raise _Denied("GitHub answered with a page, as for signing in")
        content = bytearray()
        # `read1` returns what has come, so a slow sender cannot outlast the deadline.
        while chunk := reply.raw.read1(1 << 16, decode_content=True):
            self.deadline.check()
            content += chunk
            if len(content) > limit:
                raise NotDownloaded(f"it is larger than {limit // 1024:,} KB")
        return bytes(content)
