"""What a file is about, from the words of its path and from the lines that changed."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from patchwarden.config.settings import Layout
from patchwarden.host.path_rules import matches
from patchwarden.languages.roles import role_of

Topic = Literal["authentication", "payment", "database", "test", "docs"]

_PROSE = ("*.md", "*.mdx", "*.markdown", "*.rst", "*.adoc", "LICENSE*", "NOTICE*", "COPYING*")
_ABOUT_DOCS = ("/docs/", "/doc/")
"""Code in these is source to the proof, but its topic is the docs."""
_NOT_CODE = (
    *("*.css", "*.scss", "*.sass", "*.less", "*.svg", "*.csv", "*.txt", "*schema.json"),
    *("*.po", "*.pot", "locale/", "locales/", "i18n/"),
)
_OTHER_SENSES = {
    word: set(neighbours.split())
    for words, neighbours in {
        "token tokens": "lexer parser syntax compiler design theme styles nlp llm cancellation",
        "model models": "view ml llm nlp training",
        "query": "media string selector",
        "entity entities": "html",
        "checkout repo repos repository": "git",
        "subscription subscriptions": "pubsub mqtt",
    }.items()
    for word in words.split()
}
"""Beside any of these in a path, a word says nothing about identity, money or data."""

_WORD = re.compile(r"2fa|[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_LONGEST_LINE = 400


@dataclass(frozen=True)
class _Signs:
    words: str
    """Matches a whole word of the path, or two in a row."""
    code: str
    """Is looked for in the lines that changed."""

    def show_in(self, words: list[str], lines: str) -> bool:
        named = any(re.fullmatch(self.words, word) for word in words)
        return named or bool(re.search(self.code, lines))


_SIGNS: dict[Topic, _Signs] = {
    "authentication": _Signs(
        # Not author, authority or authentic.
        words=r"\w*auth(?!or(?!i[sz])|entic(?!at))\w*|\w*passw(or)?d\w*|(log|sign) ?(in|out)s?"
        r"|sign ?(up|on)|(login|jwt)\w*|oidc|open ?id|saml|sso|ldap|kerberos|passport|passkeys?"
        r"|credentials?|sessions?|tokens?|api ?keys?|secrets?|permissions?|access control|rbac"
        r"|acls?|iam|mfa|2fa|two factor|t?otp|csrf|xsrf|crypto|cryptography|bcrypt|security"
        r"|(en|de)crypt\w*|jwks?|devise|keycloak",
        code=r"(?i)\b(bcrypt|argon2|scrypt|pbkdf2\w*|jsonwebtoken|passlib)\b|\bjwt\.\w"
        r"|(check|verify|hash|compare)_?password|password_?(hash|verify)|\bpassword\w* *[=!]="
        r"|[=!]= *[\w.]*password\b|\bauthenticate\(|login_required|\bis_?authenticated\b"
        r"|[\"']authorization[\"']",
    ),
    "payment": _Signs(
        words=r"pay|\w*payment\w*|payouts?|payroll|paypal|billing\w*|invoic(es?|ing)|checkouts?"
        r"|stripe|braintree|adyen|charges?|chargebacks?|refunds?|subscriptions?|wallets?"
        r"|purchases?|credit ?cards?",
        code=r"(?i)\b(stripe|braintree|paypal|adyen)\.\w|payment_?intent|card_?number|\bcvv\b",
    ),
    "database": _Signs(
        words=r"db|\w*databases?|\w*sql(ite|alchemy|x)?|postgres\w*|mongo(db|ose)?|redis|prisma"
        r"|dynamo ?db|migrations?|migrate|alembic|schemas?|models?|entity|entities|orm|daos?|dal"
        r"|crud|repository|repositories|repos?|query|queries|querysets?|persistence"
        r"|data ?(access|layer|store|source)s?",
        code=r"\bSELECT\b.+\bFROM\b|\bUPDATE \S+ SET\b|\b(INSERT INTO|DELETE FROM)\b"
        r"|\b(CREATE|ALTER|DROP) (TABLE|INDEX)\b|(?i:[\"'`]select .+ from \w+ where\b)"
        r"|\b(cursor|conn|connection|db|session)\.(?i:exec(ute\w*)?|query\w*|raw)\("
        r"|\.objects\.(all|filter|get|raw)\(|\.prepareStatement\(|\bjdbcTemplate\.\w"
        r"|\bprisma\.(\$|\w+\.)\w+|\bknex[.(]|\bdb\.(?i:select|insert|update|delete|where)\(",
    ),
}


def topics_of(path: str, changed: list[str], layout: Layout) -> set[Topic]:
    """A test or a page about payment is no payment code."""
    role = role_of(path, Layout(tests=layout.tests, docs=(*_ABOUT_DOCS, *layout.docs)))
    if role == "docs" or matches(_PROSE, path):
        return {"docs"}
    if role == "test":
        return {"test"}
    if matches(_NOT_CODE, path):
        return set()
    named = words_of(path)
    words = [w for w in named if _OTHER_SENSES.get(w, set()).isdisjoint(named)]
    words += map(" ".join, pairwise(named))
    lines = "\n".join(line[:_LONGEST_LINE] for line in changed)
    return {topic for topic, signs in _SIGNS.items() if signs.show_in(words, lines)}


def words_of(path: str) -> list[str]:
    """Split at separators and at camel case."""
    return [word.lower() for word in _WORD.findall(path)]
