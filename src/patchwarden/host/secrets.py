"""The secrets that this process holds, so that they can be kept out of what it writes."""

import base64
import re
from collections.abc import Iterable, Mapping
from urllib.parse import quote, unquote

REDACTED = "[redacted]"

_SECRET_NAME = re.compile(
    r"(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?|PAT|AUTH|AUTHTOKEN)($|_)", re.I
)
# Such a variable says where a secret is or what it is called.
_POINTER_NAME = re.compile(r"_(FILE|PATH|DIR|SOCK|URL|URI|NAME|TYPE)$|^GIT_CONFIG_KEY_", re.I)
_URL_LOGIN = re.compile(r"(?<=://)([^/\s:@]*)(?::([^/\s@]+))?@")
_TOKEN_SHAPES = re.compile(
    r"\bgh[pousr]_[A-Za-z0-9]{36,}"
    r"|\bgithub_pat_\w{22,}"
    r"|\bsk-(?=[\w-]{0,80}\d)[\w-]{20,}"
    r"|\b(?:AKIA|ASIA)[A-Z0-9]{16}\b"
    r"|\bAIza[\w-]{35}"
    r"|\bxox[abeprs]-[\w-]{10,}"
    r"|\b(?:npm_|pypi-|glpat-|[rs]k_live_)(?=[\w-]{0,80}\d)[\w-]{20,}"
    r"|-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\w\s+/=:,\\-]{0,8192}?-----END [A-Z ]{0,20}KEY-----"
)


class Secrets:
    """Finds and removes known values, also in their base64 and URL-quoted forms."""

    def __init__(self, values: Iterable[str] = ()) -> None:
        forms = {form for value in values if _is_distinctive(value) for form in _forms(value)}
        self._forms = sorted(forms, key=len, reverse=True)

    @classmethod
    def from_environ(cls, environ: Mapping[str, str]) -> "Secrets":
        values = []
        for name, value in environ.items():
            if _SECRET_NAME.search(name) and not _POINTER_NAME.search(name):
                values.append(value.strip())
            for user, password in _URL_LOGIN.findall(value):
                values += [password or user, unquote(password or user)]
        return cls(values)

    def found_in(self, content: str | bytes) -> bool:
        """Say whether the value of one of our own secrets is there."""
        text = content if isinstance(content, str) else content.decode(errors="replace")
        return any(form in text for form in self._forms)

    def redact(self, text: str) -> str:
        """Remove our own secrets, and anything with the shape of a well-known token."""
        for form in self._forms:
            text = text.replace(form, REDACTED)
        return _TOKEN_SHAPES.sub(REDACTED, text)


def _is_distinctive(value: str) -> bool:
    # A placeholder such as "postgres" also occurs in honest text, and would halt honest runs.
    plain_word = len(value) < 16 and value.isalpha() and value.islower()
    return len(value) >= 8 and not plain_word


def _forms(value: str) -> set[str]:
    raw = value.encode(errors="replace")
    return {value, quote(raw, safe=""), base64.b64encode(raw).decode().rstrip("=")}
