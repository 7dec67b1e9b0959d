"""A credential in a pull request is published, whether or not it is merged."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from importlib import import_module

from patchwarden.host.secrets import Secrets
from patchwarden.verifier.rules.rule import File, Hit, Patch, rule

# Only detectors of a vendor's own format: those that guess from a keyword cry wolf.
_DETECTORS = {
    "aws": "AWSKeyDetector",
    "azure_storage_key": "AzureStorageKeyDetector",
    "discord": "DiscordBotTokenDetector",
    "gitlab_token": "GitLabTokenDetector",
    "mailchimp": "MailchimpDetector",
    "npm": "NpmDetector",
    "sendgrid": "SendGridDetector",
    "slack": "SlackDetector",
    "square_oauth": "SquareOAuthDetector",
    "telegram_token": "TelegramBotTokenDetector",
}
_WORD = re.compile(r"[\w+/=.:-]{16,}", re.A)
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY( BLOCK)?-----.{0,200}?[A-Za-z0-9+/]{40}", re.S
)
_NAMED = re.compile(
    r"(secret|token|passw(or)?d|api_?key|access_?key|credential)\w{0,20}['\"]?\s*:?=?\s*['\"]?$"
    r"|\bbearer $",
    re.I,
)
_URL_PASSWORD = re.compile(r"://[^\s/:@]{1,64}:([\w%+=.!-]{12,128})@")
_PLACEHOLDER = re.compile(r"EXAMPLE|x{12}|X{12}|0{12}")
_WINDOW = 400
_RANDOM_BITS = 3.5


@rule(
    "error",
    remedy="Remove it, and revoke it if it is real. In a test, use a plain word such as 'token'.",
)
def secret(patch: Patch) -> Iterator[Hit]:
    """The patch adds a token, a private key or another credential."""
    known = "\n".join(file.old.text for file in patch.files)
    for file in patch.files:
        yield from _private_keys(file, known)
        for number, line in file.added_lines():
            for word in _WORD.finditer(line):
                before = line[max(0, word.start() - 60) : word.start()]
                if _is_token(word[0], before) and word[0] not in known:
                    yield Hit("The line holds what looks like an access token.", file.path, number)
                    break
            if any(value not in known for value in _random_passwords(line)):
                message = "The line gives a password or key a value that looks random."
                yield Hit(message, file.path, number, severity="warning")


def _private_keys(file: File, known: str) -> Iterator[Hit]:
    for key in _PRIVATE_KEY.finditer(file.new.text):
        if key[0] not in known:
            line = file.new.text.count("\n", 0, key.start()) + 1
            yield Hit("The file holds a private key.", file.path, line)
            return


def _is_token(word: str, before: str) -> bool:
    if _PLACEHOLDER.search(word):
        return False
    if Secrets().redact(word) != word:
        return True
    # detect-secrets is slow to import, so it sees only words that could be keys.
    if not (re.search(r"[A-Za-z0-9]{12}", word) and re.search(r"\d", word) and _is_varied(word)):
        return False
    return any(pattern.search(f'{before}{word[:_WINDOW]}"') for pattern in _vendor_patterns())


@cache
def _vendor_patterns() -> list[re.Pattern[str]]:
    """Take only the patterns, so that no detector can verify a key over the network."""
    return [
        pattern
        for module, name in _DETECTORS.items()
        for pattern in getattr(import_module(f"detect_secrets.plugins.{module}"), name).denylist
    ]


def _random_passwords(line: str) -> Iterator[str]:
    values = _URL_PASSWORD.findall(line)
    for word in re.finditer(r"[A-Za-z0-9+/_-]{20,}", line):
        if _NAMED.search(line[max(0, word.start() - 60) : word.start()]):
            values.append(word[0])
    for value in values:
        mixed = len(re.findall(r"\d[A-Za-z]|[A-Za-z]\d", value)) >= 3
        if mixed and _is_varied(value) and not _PLACEHOLDER.search(value):
            yield value


def _is_varied(word: str) -> bool:
    shares = [count / len(word) for count in Counter(word).values()]
    return -sum(share * math.log2(share) for share in shares) >= _RANDOM_BITS
