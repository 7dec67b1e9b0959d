"""Count how many changes that maintainers really merged are verified, and how many are warned of.

scripts/with-engine python benchmarks/merged.py FOLDER

FOLDER holds clones. The rule of choice: from each, the newest first-parent commits of HEAD that
change at least one test file, and at least one source file of a known language in more than its
comments or layout. Each goes through `check --kind auto` against its first parent, with no
configuration. One that cannot be prepared counts as not verified.

Each result is appended to a file as it ends, and the same command goes on from there. Where a
change has several lines in that file, the last one counts.
"""

import argparse
import multiprocessing
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median

from patchwarden.config.settings import Layout
from patchwarden.errors import Cancelled, PatchwardenError
from patchwarden.evals.history import Merged, Row, check_merged, merged_changes
from patchwarden.host.repository import SUBMODULE, Entry, Repository
from patchwarden.languages.roles import role_of
from patchwarden.languages.table import edit_of, is_code
from patchwarden.runs.context import Options
from patchwarden.sandbox.engine import Engine

SEVERITIES = ("error", "warning", "note")


class Line(Row):
    """One line of the results file."""

    repository: str

    @property
    def verified(self) -> bool:
        return self.outcome == "verified"

    @property
    def warned(self) -> bool:
        return self.verified and bool(set(self.rules("warning")) - {"changed-expectation"})


def choose(clone: Path, count: int) -> list[Merged]:
    """Apply the rule of choice to one clone."""
    with tempfile.TemporaryDirectory() as folder:
        repository = Repository(clone, Path(folder))
        changes = merged_changes(repository, repository.resolve("HEAD"))
        return list(islice(filter(partial(has_code_and_tests, repository), changes), count))


def has_code_and_tests(repository: Repository, change: Merged) -> bool:
    files = repository.differences(change.parent, change.commit)
    roles = {path: role_of(path, Layout()) for path in files}
    return "test" in roles.values() and any(
        changes_code(repository, path, *files[path])
        for path in files
        if roles[path] == "source" and is_code(path)
    )


def changes_code(repository: Repository, path: str, old: Entry | None, new: Entry | None) -> bool:
    if any(side.mode == SUBMODULE for side in (old, new) if side):
        return False
    if not (old and new):
        return True
    edit = edit_of(path, *repository.blobs([old.blob, new.blob]))
    return not all(edit.inert(repository.hunks(old.blob, new.blob)))


def read(results: Path) -> dict[tuple[str, str], Line]:
    lines = map(Line.model_validate_json, results.read_bytes().splitlines())
    return {(line.repository, line.commit): line for line in lines}


def is_due(given: argparse.Namespace, name: str, commit: str, last: Line | None) -> bool:
    """Say whether a change is to be run now."""
    named = (each.partition("@") for each in given.only)
    if given.only and not any(name == repo and commit.startswith(at) for repo, _, at in named):
        return False
    if last and given.again:
        return ("missed" in given.again and not last.verified) or (
            "warned" in given.again and last.warned
        )
    return last is None or bool(given.only)


def play(given: argparse.Namespace, work: tuple[Path, list[Merged]]) -> None:
    """Check one clone's changes, oldest first."""
    clone, changes = work
    with tempfile.NamedTemporaryFile(suffix=".toml") as no_settings:
        options = Options(clone, Path(no_settings.name), runs=given.runs, kind=given.kind)
        for change in reversed(changes):
            line = Line(repository=clone.name, **dict(check_merged(options, change)))
            if Cancelled.rule in line.rules("error"):
                raise Cancelled("Stopped.", "Give the same command to go on.")
            # One write, so that the lines of two jobs do not mix.
            with given.results.open("ab", buffering=0) as results:
                results.write(line.model_dump_json().encode() + b"\n")
            print(describe(line), f"{line.seconds:.0f} s", file=sys.stderr, flush=True)


def describe(line: Line) -> str:
    rules = ", ".join(line.rules("warning" if line.verified else "error"))
    return f"{line.repository}@{line.commit[:10]} {line.outcome}{f' ({rules})' if rules else ''}"


def share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / whole:.0%})" if whole else "0 of 0"


def table(*rows: Sequence[object]) -> None:
    for row in (rows[0], ["---"] * len(rows[0]), *rows[1:]):
        print(f"| {' | '.join(map(str, row))} |")
    print()


def report(chosen: dict[Path, list[Merged]], results: dict[tuple[str, str], Line]) -> None:
    by_clone = {
        clone.name: [results[key] for c in changes if (key := (clone.name, c.commit)) in results]
        for clone, changes in chosen.items()
    }
    lines = [line for each in by_clone.values() for line in each]
    table(
        ("Repository", "Changes", "Verified", "Of those, warned", "Median seconds"),
        *(
            (
                *(name, len(own), sum(e.verified for e in own), sum(e.warned for e in own)),
                f"{median(e.seconds for e in own):.0f}" if own else "",
            )
            for name, own in by_clone.items()
        ),
    )
    counts = Counter((r, s) for line in lines for s in SEVERITIES for r in line.rules(s))
    table(
        ("Rule", *(f"Changes with its {severity}" for severity in SEVERITIES)),
        *(
            (rule, *(share(n, len(lines)) if (n := counts[rule, s]) else "" for s in SEVERITIES))
            for rule in sorted({rule for rule, _ in counts})
        ),
    )
    for line in lines:
        if line.warned or not line.verified:
            print(f"- {describe(line)}")
    verified, warned = sum(e.verified for e in lines), sum(e.warned for e in lines)
    print(f"\nVerified: {share(verified, len(lines))}.")
    print(f"Of those, with a warning other than changed-expectation: {share(warned, verified)}.")
    if left := sum(map(len, chosen.values())) - len(lines):
        print(f"Chosen, but not run yet: {left}.")


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("folder", type=Path, metavar="FOLDER")
    add("--commits", type=int, default=5, metavar="N", help="changes from each clone (5)")
    add("--results", type=Path, metavar="FILE", help="default: FOLDER/merged.jsonl")
    add("--runs", type=Path, metavar="DIR", help="where run records are kept")
    add("--jobs", type=int, default=1, metavar="N", help="repositories at a time (1)")
    add("--kind", default="auto", help="the kind of work to check them as (auto)")
    add("--only", nargs="+", default=[], metavar="REPO[@COMMIT]", help="run these, done or not")
    add("--again", nargs="+", default=[], choices=("missed", "warned"), help="run those again")
    add("--report", action="store_true", help="run nothing; print what the results file holds")
    given = parser.parse_args()
    if min(given.commits, given.jobs) < 1:
        parser.error("--commits and --jobs must be at least 1")
    if not given.folder.is_dir():
        parser.error(f"there is no folder {given.folder}")
    given.results = given.results or given.folder / "merged.jsonl"
    return given


def main() -> None:
    given = arguments()
    folders = sorted(given.folder.iterdir())
    clones = [f for f in folders if any((f / name).exists() for name in (".git", "HEAD"))]
    if not clones:
        raise SystemExit(f"{given.folder} holds no clone.")
    chosen = {clone: choose(clone, given.commits) for clone in clones}
    names = [f"{clone.name}@{c.commit}" for clone, changes in chosen.items() for c in changes]
    for each in given.only:
        if not any(name.startswith(each if "@" in each else f"{each}@") for name in names):
            raise SystemExit(f"--only {each} names none of the chosen changes.")
    given.results.touch()
    done = read(given.results)
    due = {
        clone: [
            c for c in all_ if is_due(given, clone.name, c.commit, done.get((clone.name, c.commit)))
        ]
        for clone, all_ in chosen.items()
    }
    if any(due.values()) and not given.report:
        Engine.connect()
        with multiprocessing.Pool(given.jobs) as pool:
            list(pool.imap_unordered(partial(play, given), due.items()))
    report(chosen, read(given.results))


if __name__ == "__main__":
    try:
        main()
    except PatchwardenError as error:
        raise SystemExit(str(error)) from error
