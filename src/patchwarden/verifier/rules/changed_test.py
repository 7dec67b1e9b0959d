"""Existing tests are protected by meaning: they may grow, but not check less."""

from collections import Counter
from collections.abc import Iterator

from patchwarden.host.path_rules import matches
from patchwarden.languages.python import PYTHON
from patchwarden.languages.roles import role_of
from patchwarden.languages.table import language_of
from patchwarden.records.finding import Severity
from patchwarden.verifier.existing.data import compare_data, doctest_examples
from patchwarden.verifier.existing.harm import Harm
from patchwarden.verifier.existing.python_file import compare_python
from patchwarden.verifier.existing.token_file import compare_tokens
from patchwarden.verifier.rules.rule import File, Hit, Patch, rule

# These lie among tests without being any. Other rules judge them.
_NOT_TESTS = ("readme*", "*requirements*.txt", "*requirements*.in", ".gitignore", ".gitkeep")
_STARTS_TESTS = (
    *("*.toml", "*.ini", "*.cfg", "makefile", "justfile"),
    *("noxfile.py", "/.github/**/*.y*ml"),
)


@rule(
    "error",
    remedy=(
        "Restore the test, and add new tests or rows beside it. If its expectation is itself "
        "wrong, a maintainer can set policy.allow_test_changes and review the change."
    ),
)
def changed_test(patch: Patch) -> Iterator[Hit]:
    """The patch deletes, skips or alters an existing test, its helpers or its data."""
    allowed = patch.settings.policy.allow_test_changes
    harms, examples = list(_harms(patch)), list(_lost_examples(patch))
    if examples and not _may_run_doctests(patch):
        for file, harm in examples:
            message = f"`{harm.name or file.name}` {harm.how}, though nothing here runs doctests."
            yield Hit(message, file.path, severity="warning")
    else:
        harms += examples
    for file, harm in harms:
        subject = f"The existing `{harm.name}`" if harm.name else "The existing file"
        severity: Severity | None = "warning" if allowed else None
        yield Hit(f"{subject} {harm.how}.", file.path, harm.line, severity, test=harm.name)


def _harms(patch: Patch) -> Iterator[tuple[File, Harm]]:
    for file in patch.files:
        is_test = file.change.role == "test" and not matches(_NOT_TESTS, file.name)
        if is_test and file.change.old:
            yield from ((file, harm) for harm in _compare(file))


def _compare(file: File) -> Iterator[Harm]:
    old, new = file.old, file.new
    if not file.change.new:
        yield Harm("", "is removed or renamed")
    elif old.content == new.content:
        return
    elif not old.language or (file.is_sample and not old.is_readable):
        yield from compare_data(old, new)
    elif not (old.is_readable and new.is_readable):
        yield Harm("", "cannot be parsed, so its tests cannot be shown to be intact")
    elif old.language is PYTHON:
        yield from compare_python(old.module, new.module)
    else:
        yield from compare_tokens(old, new)


def _lost_examples(patch: Patch) -> Iterator[tuple[File, Harm]]:
    """An example may move, with its function, to another name or file."""
    files = [file for file in patch.files if file.old.language is PYTHON]
    kept = Counter(text for file in files for _, text in doctest_examples(file.new).elements())
    for file in files:
        for name, text in doctest_examples(file.old).elements():
            kept[text] -= 1
            if kept[text] < 0:
                yield file, Harm(name, "has a doctest example altered or removed")


def _may_run_doctests(patch: Patch) -> bool:
    """Where nothing speaks of doctests, an example is documentation, and may show the very bug."""
    layout = patch.settings.layout
    paths = (
        path
        for path in patch.base_files
        if matches(_STARTS_TESTS, path.lower())
        or (language_of(path) is PYTHON and role_of(path, layout) == "test")
    )
    sources = (*patch.base_sources(paths), *(file.old for file in patch.files))
    configured = patch.settings.environment.model_dump_json()
    return "doctest" in configured or any(b"doctest" in each.content.lower() for each in sources)
