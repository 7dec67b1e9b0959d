"""Learning how a project writes the subjects of its commits."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from posixpath import dirname
from typing import NamedTuple

from patchwarden.conventions.files import Files
from patchwarden.host.repository import Repository
from patchwarden.records.conventions import Form, TitleStyle

DEPTH = 200
"""How many commits are read."""
_FEWEST = 5
_FADING = 0.96
"""What a subject weighs against the next newer one, since projects change their habits."""

TYPES = {
    "fix": ("fix", "bug", "bugfix", "fixed", "fixes", "\N{BUG}", ":bug:"),
    "feature": ("feat", "feature", "enh", "new", "add", "added", "\N{SPARKLES}", ":sparkles:"),
    "refactor": (
        *("refactor", "ref", "maint", "mnt", "cln"),
        *("\N{BLACK UNIVERSAL RECYCLING SYMBOL}\ufe0f", ":recycle:"),
    ),
    "docs": ("docs", "doc", "\N{MEMO}", ":memo:"),
    "dependencies": ("build", "deps", "chore", "\N{UPWARDS BLACK ARROW}\ufe0f", ":arrow_up:"),
}
"""The words for each kind of work. That of Conventional Commits is first, and gitmoji's last."""
_OTHER_TYPES = ("test", "tests", "tst", "ci", "perf", "style", "sty", "revert", "bld", "dev deps")
_KNOWN = {*_OTHER_TYPES, *(word for words in TYPES.values() for word in words)}

_COLON = re.compile(r"(?P<word>[\w./@-]+(?:, ?[\w./-]+)*)(?:\((?P<scope>[^()]+)\))?!?: +(?=\S)")
_TAG = re.compile(r"\[(?P<word>[^\[\]]{1,30})\]:? +")
_EMOJI = re.compile(r"(?P<word>:\w+:|[\u2190-\u2bff\U0001f000-\U0001faff]\ufe0f?) *")
_BOT = re.compile(r"\bbot\b|dependabot|renovate|github.actions", re.I)
_NOBODYS_STYLE = re.compile(
    r"(?:merge|revert|bump|release|prepare|version)(?: |$)|(?:fixup|squash)!|"
    r"v?\d+\.\d|\[pre-commit",
    re.I,
)
_COMMITLINT = r"\.commitlintrc(?:\.\w+)?|commitlint\.config\.\w+|package\.json"
_ENFORCES = re.compile(
    r"^[^#\n]*(?:config-conventional|action-semantic-pull-request|conventional-pre-commit)", re.M
)


class Subject(NamedTuple):
    """The first line of a commit message, taken apart."""

    form: Form
    word: str
    scope: str
    rest: str


def local_history(repository: Repository, commit: str) -> list[tuple[str, str]]:
    """Return the author and subject of the commits that the clone has, newest first."""
    log = repository.git("log", f"-{DEPTH}", "-z", "--format=%an%n%B", commit, "--")
    entries = (entry.partition("\n") for entry in log.decode(errors="replace").split("\0")[:-1])
    return [(author, message.partition("\n")[0]) for author, _, message in entries]


def parse(subject: str) -> Subject:
    """Say which form a subject has."""
    if found := _COLON.match(subject):
        word, rest = found["word"], subject[found.end() :]
        if word.lower() in _KNOWN:
            return Subject("conventional", word, found["scope"] or "", rest)
        return Subject("area", "", word, rest)
    if found := _TAG.match(subject):
        return Subject("tag", found["word"], "", subject[found.end() :])
    if found := _EMOJI.match(subject):
        return Subject("emoji", found["word"], "", subject[found.end() :])
    return Subject("plain", "", "", subject)


def learn(history: Iterable[tuple[str, str]], files: Files) -> TitleStyle:
    """Follow what most of the recent commits by people do, unless a linter demands a form."""
    subjects = [
        parse(subject.strip()[:300])
        for author, subject in history
        if subject.strip() and not _BOT.search(author) and not _NOBODYS_STYLE.match(subject)
    ]
    enforced = _enforces_conventional_commits(files)
    if len(subjects) < _FEWEST and not enforced:
        return TitleStyle()
    form = "conventional" if enforced else _form(subjects)
    alike = [subject for subject in subjects if subject.form == form]
    scoped = _share(bool(subject.scope) for subject in alike)
    counts = Counter(subject.scope for subject in alike if subject.scope and scoped >= 0.2)
    folders = {folder for path in files.entries for folder in _folders(path)}
    # A name from the code keeps its case, and so says nothing.
    firsts = [word[0] for s in alike if (word := re.match(r"[A-Za-z][a-z]+(?: |$)", s.rest))]
    capital = _share(word[0].isupper() for word in firsts) >= 0.5 if firsts else None
    return TitleStyle(
        form=form,
        types={} if enforced else _types(form, alike),
        scopes=tuple(scope for scope, _ in counts.most_common() if "," not in scope),
        always_scoped=scoped >= 0.9,
        by_folder=_share(s.scope in folders for s in alike if s.scope) >= 0.6,
        capital=bool(capital) if enforced else capital,
        full_stop=not enforced and _share(s.rest.endswith(".") for s in alike) >= 0.6,
    )


def _form(subjects: Sequence[Subject]) -> Form:
    def share(*forms: Form) -> float:
        return _share(subject.form in forms for subject in subjects)

    # Where subjects name their area, `doc:` and `test:` are areas too.
    if share("area", "conventional") >= 0.5:
        says_kind = _share(s.word.lower() in TYPES["fix"] + TYPES["feature"] for s in subjects)
        mostly_types = share("conventional") > share("area") and says_kind > 0
        return "conventional" if mostly_types or says_kind > share("area") else "area"
    if share("emoji") >= 0.5:
        return "emoji"
    # Tags that name tickets or components cannot be chosen by the kind of work.
    tags = (subject.word.lower() in _KNOWN for subject in subjects if subject.form == "tag")
    return "tag" if share("tag") >= 0.5 and _share(tags) >= 0.3 else "plain"


def _types(form: Form, subjects: Sequence[Subject]) -> dict[str, str]:
    """Return the commonest word for each kind; for one not seen, the usual word in their case."""
    if form in ("plain", "area"):
        return {}
    used = Counter(subject.word for subject in subjects)
    ranked = [word for word, _ in used.most_common()]
    types = {}
    for kind, words in TYPES.items():
        if form == "emoji":
            usual = words[-1 if ranked[0].startswith(":") else -2]
        elif ranked[0].isupper():
            usual = words[0].upper()
        else:
            usual = words[0].capitalize() if ranked[0][0].isupper() else words[0]
        types[kind] = next((word for word in ranked if word.lower() in words), usual)
    return types


def _share(facts: Iterable[bool]) -> float:
    """Return how much of it is true, with the first, which is the newest, counting most."""
    weighed = [(fact, _FADING**age) for age, fact in enumerate(facts)]
    return sum(weight for fact, weight in weighed if fact) / (sum(w for _, w in weighed) or 1)


def _folders(path: str) -> Iterable[str]:
    while path := dirname(path):
        yield path


def _enforces_conventional_commits(files: Files) -> bool:
    paths = files.find(_COMMITLINT, r"\.pre-commit-config\.ya?ml", r"\.github/workflows/[^/]+")
    return any(_ENFORCES.search(files.text(path)) for path in paths)
