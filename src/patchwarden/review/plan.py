"""Making the plan by rules. Every changed file gets a task, or a reason why it has none."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass
from itertools import pairwise
from posixpath import basename
from typing import Literal

from patchwarden.config.settings import Layout, Settings
from patchwarden.host.path_rules import matches, overruled
from patchwarden.languages.roles import role_of
from patchwarden.records.review import (
    LEVELS,
    REVIEW_TYPES,
    Level,
    PlannedTask,
    ReviewType,
    SkippedFile,
    TaskRequest,
)
from patchwarden.review import skips
from patchwarden.review.changes import FileChange, PullRequestDiff, lines_of

Topic = Literal["authentication", "payment", "database", "test", "docs"]

_SENSITIVE: Set[Topic] = frozenset(("authentication", "payment", "database"))
_CONFIGURED = "the configuration asks for it"
_TOKENS_OF_ANY_TASK = 1500  # the prompt, and the tools' descriptions
_CHARACTERS_IN_A_TOKEN = 4
_MOST_DEPENDENCIES = 5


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
class ReviewPlanner:
    """Gives each changed file its tasks, by its topics and the [review] settings."""

    comparison: PullRequestDiff
    base_tree: str
    settings: Settings
    withheld: Mapping[str, str]

    def plan(self) -> tuple[tuple[PlannedTask, ...], tuple[SkippedFile, ...]]:
        changes = list(self.comparison.changes.values())
        repository = self.comparison.repository
        paths = [path for change in changes for path in change.paths]
        marked = skips.by_attributes(repository, self.base_tree, paths)
        reasons = {change.name: self._skip_unread(change, marked) for change in changes}
        to_read = [change for change in changes if not reasons[change.name]]
        tasks: list[PlannedTask] = []
        for change, (old, new) in zip(to_read, self.comparison.contents(to_read), strict=True):
            reasons[change.name] = self._skip_read(change, old, new)
            if not reasons[change.name]:
                tasks += self._tasks(change, _changed_lines(old, new))
        skipped = (SkippedFile(file_path=name, reason=why) for name, why in reasons.items() if why)
        return arranged(tasks), tuple(skipped)

    def _skip_unread(self, change: FileChange, marked: Mapping[str, str]) -> str | None:
        if change.path in self.withheld:
            return self.withheld[change.path]
        # Moving a file into vendor/ must not hide what else was done to it.
        reasons = [self._skip_path(path, marked) for path in change.paths]
        return reasons[-1] if all(reasons) else skips.for_its_form(change)

    def _skip_path(self, path: str, marked: Mapping[str, str]) -> str | None:
        usual = skips.for_its_path(path) or marked.get(path)
        if overruled(bool(usual), self.settings.review.skip, path):
            return usual or "listed in review.skip"
        return None

    def _skip_read(self, change: FileChange, old: bytes, new: bytes) -> str | None:
        if skips.is_binary(old, new):
            return "binary"
        stamped = skips.is_stamped(old, new)
        return "generated" if overruled(stamped, self.settings.review.skip, change.path) else None

    def _tasks(self, change: FileChange, changed: list[str]) -> Iterator[PlannedTask]:
        urgent = any(matches(self.settings.review.critical, path) for path in change.paths)
        size = sum(len(line) + 1 for line in changed)
        for review_type, priority, reason in self._needs(change, changed):
            yield PlannedTask(
                id=task_id(review_type, change.name),
                file_path=change.name,
                review_type=review_type,
                priority="critical" if urgent else priority,
                estimated_tokens=_TOKENS_OF_ANY_TASK + size // _CHARACTERS_IN_A_TOKEN,
                reason=reason,
            )

    def _needs(self, change: FileChange, changed: list[str]) -> list[tuple[ReviewType, Level, str]]:
        """A renamed file gets what either of its names calls for."""
        rules, layout = self.settings.review, self.settings.layout
        by_path = {path: topics_of(path, changed, layout) for path in change.paths}
        topics = by_path[change.path] | (by_path[change.old_path] & _SENSITIVE)

        def calls_for(some: Set[Topic], patterns: tuple[str, ...]) -> bool:
            return any(overruled(bool(t & some), patterns, path) for path, t in by_path.items())

        sensitive = sorted(topics & _SENSITIVE)
        needs: list[tuple[ReviewType, Level, str]] = []
        if calls_for(_SENSITIVE, rules.security):
            level: Level = "critical" if topics & {"authentication", "payment"} else "high"
            reason = f"{' and '.join(sensitive)} code" if sensitive else _CONFIGURED
            needs.append(("security", level, reason))
        if calls_for({"database"}, rules.performance):
            reason = "the data layer" if "database" in topics else _CONFIGURED
            needs.append(("performance", "medium", reason))
        if "test" in topics:
            needs.append(("test_coverage", "medium", "a test"))
        if not needs and "docs" in topics:
            return [("style", "low", "documentation")]
        return needs or [("correctness", "medium", "no other rule applies")]


def task_id(review_type: ReviewType, name: str) -> str:
    """Name a task, so that a file has at most one of each type."""
    return f"{review_type}:{name}"


def arranged(tasks: Iterable[PlannedTask]) -> tuple[PlannedTask, ...]:
    """Put the most urgent first, and say what each waits for.

    A file's tasks run one after another, and a test after the code that it is named for. A task
    only ever waits for one before it, so there is no cycle, and nothing urgent is held up.
    """
    last_of_file: dict[str, str] = {}
    code_named: defaultdict[str, list[str]] = defaultdict(list)
    ordered = []
    for task in sorted(tasks, key=_urgency):
        waits = [last_of_file[task.file_path]] if task.file_path in last_of_file else []
        namesakes = code_named[_subject(task.file_path)]
        if task.review_type == "test_coverage":
            waits += namesakes[:_MOST_DEPENDENCIES]
        else:
            namesakes.append(task.id)
        last_of_file[task.file_path] = task.id
        ordered.append(task.model_copy(update={"depends_on": tuple(dict.fromkeys(waits))}))
    return tuple(ordered)


def _urgency(task: PlannedTask) -> tuple[int, int, str]:
    return LEVELS.index(task.priority), REVIEW_TYPES.index(task.review_type), task.file_path


def _subject(path: str) -> str:
    """Return what `money.py`, `test_money.py` and `MoneyTest.java` have in common."""
    words = words_of(basename(path).partition(".")[0])
    return "".join(word for word in words if word not in ("test", "tests", "spec")) or path


def _changed_lines(old: bytes, new: bytes) -> list[str]:
    """Return the lines that came or went. Unlike a diff, this needs no process for each file."""
    before, after = Counter(lines_of(old)), Counter(lines_of(new))
    return [*(after - before).elements(), *(before - after).elements()]


def refined(
    tasks: Iterable[PlannedTask], requests: Iterable[TaskRequest]
) -> tuple[PlannedTask, ...]:
    """Take a model's requests into the plan. They can add and hasten, but never remove."""
    by_id = {task.id: task for task in tasks}
    by_file = {task.file_path: task for task in by_id.values()}
    for request in requests:
        if (sibling := by_file.get(request.path.removeprefix("/"))) is None:
            continue
        name = task_id(request.review_type, sibling.file_path)
        if name not in by_id:
            new = {
                "id": name,
                "review_type": request.review_type,
                "reason": "the model asked for it",
            }
            by_id[name] = sibling.model_copy(update={**new, "priority": request.priority})
        elif LEVELS.index(request.priority) < LEVELS.index(by_id[name].priority):
            by_id[name] = by_id[name].model_copy(update={"priority": request.priority})
    return arranged(by_id.values())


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
