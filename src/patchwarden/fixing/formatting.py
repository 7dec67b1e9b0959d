"""Running the project's formatters and safe fixes on a model's edits, since it cannot run them."""

import re
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from patchwarden.errors import PreparationError
from patchwarden.host.git import GitFailed
from patchwarden.host.repository import EXECUTABLE, FILE, Entry, Repository
from patchwarden.languages.places import EXCHANGE, TREE
from patchwarden.languages.source import SourceFile
from patchwarden.languages.suite import EditScript
from patchwarden.records.patch import Candidate
from patchwarden.sandbox.suite_runner import EditCommand
from patchwarden.verifier.project_checks.check import ProjectCheck
from patchwarden.verifier.project_checks.find import find_checks
from patchwarden.verifier.testbed import Testbed
from patchwarden.verifier.testbeds import Testbeds

_SAVED = '"${TMPDIR:-/tmp}/patchwarden-saved.tar"'


def formatted(testbeds: Testbeds, edits: Candidate, is_allowed: Callable[[], bool]) -> str:
    """Return the edits' tree with its files formatted, as far as the edits call for that."""
    paths = [c.path for c in edits.changes if c.new and c.new.mode in (FILE, EXECUTABLE)]
    tree, is_allowed = edits.tree, cache(is_allowed)
    for recipe in testbeds.plan.recipes:
        own = [path for path in paths if recipe in testbeds.holding(path)]
        checks = find_checks(testbeds.project, recipe) if own else ()
        if any(check.fix and any(map(check.covers, own)) for check in checks) and is_allowed():
            # The proof tells of a project that cannot be set up.
            with suppress(PreparationError):
                tree = _formatted(testbeds.of(recipe), tree, own)
    return tree


def _formatted(testbed: Testbed, tree: str, paths: Sequence[str]) -> str:
    repository, base = testbed.project.repository, testbed.project.base.tree
    after = _fixed(testbed, tree, paths)
    before = _fixed(testbed, base, [path for path in after if path in repository.files(base)])
    taken: dict[str, Entry] = {}
    in_part = []
    for path, content in after.items():
        written = repository.read(tree, path) or b""
        if path in before:
            original = repository.read(base, path) or b""
            content = _without_old_faults(repository, written, content, original, before[path])
            if content not in (written, after[path]):
                in_part.append(path)
        if SourceFile(path, content).is_readable or not SourceFile(path, written).is_readable:
            taken[path] = Entry(repository.files(tree)[path].mode, repository.store(content))
    # Half of a fix can lose code, as when an import leaves one place and reaches no other. The
    # tools then no longer arrive at the same file.
    again = _fixed(testbed, repository.edit(tree, taken), in_part)
    spoilt = {path for path in in_part if again.get(path) != after[path]}
    return repository.edit(tree, {p: e for p, e in taken.items() if p not in spoilt})


def _fixed(testbed: Testbed, tree: str, paths: Sequence[str]) -> dict[str, bytes]:
    """Return those of the files that the tools change. What else they write is dropped."""
    repository = testbed.project.repository
    due = [check for check in testbed.checks if check.fix and any(map(check.covers, paths))]
    if not due:
        return {}
    steps = {f"{EXCHANGE}/fix-{n}": _step(check, paths).encode() for n, check in enumerate(due)}
    script = EditScript("\n".join([f"cd {TREE}", *(f"sh {name}" for name in steps), ":"]), steps)
    edit = EditCommand(tree=tree, argv=script, seconds=testbed.project.settings.limits.test_seconds)
    runner = testbed.runner.result()
    image = testbed.start_tools().result() if any(check.tool.commands for check in due) else ""
    result = runner.for_checks(image).run_edit(edit).tree or tree
    changed = repository.differences(tree, result).keys() & set(paths)
    return {path: content for path in sorted(changed) if (content := repository.read(result, path))}


def _step(check: ProjectCheck, paths: Sequence[str]) -> str:
    """A tool that crashes may leave a file half written, so its work is undone."""
    # A linter also exits with 1 when it leaves something that it cannot fix.
    well = "0" if check.linter and not check.linter.read else "0|1"
    command = f"""tar -cf {_SAVED} "$@" || exit
{check.fix} >/dev/null 2>&1
case $? in {well}) ;; *) tar -xof {_SAVED} ;; esac"""
    return check.script(command, filter(check.covers, paths))


def _without_old_faults(
    repository: Repository, written: bytes, tidy: bytes, base: bytes, tidy_base: bytes
) -> bytes:
    """Keep only what the tools would not also do to the base. Lines in doubt stay as written."""
    try:
        with_old_fixes = _merge(repository, tidy_base, base, written)
        merged = _merge(repository, written, with_old_fixes, tidy)
    except GitFailed:
        return written
    # A line that the tools move may be kept where it was, too.
    return written if _lines(merged) - (_lines(written) | _lines(tidy)) else merged


def _lines(content: bytes) -> Counter[bytes]:
    return Counter(line for line in content.splitlines() if re.search(rb"\w", line))


def _merge(repository: Repository, ours: bytes, ancestor: bytes, theirs: bytes) -> bytes:
    with tempfile.TemporaryDirectory(dir=repository.folder) as folder:
        files = [Path(folder, name) for name in ("ours", "ancestor", "theirs")]
        for file, content in zip(files, (ours, ancestor, theirs), strict=True):
            file.write_bytes(content)
        return repository.git("merge-file", "--stdout", "--ours", *map(str, files))
