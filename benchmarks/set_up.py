"""Count the real repositories that `backtest` sets up with no configuration.

scripts/with-engine python benchmarks/set_up.py FOLDER [NAME ...]

FOLDER holds clones. Each is backtested for one commit: the newest of its last twelve that changes
code and tests, or else code. It is set up if that commit gets a verdict, every project that it
reaches is tested, and more tests pass on the base than fail.

Each try is appended to FOLDER/set-up.jsonl. Without names, only the untried clones run.
"""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

from merged import changes_code, has_code_and_tests

from patchwarden.config.settings import Layout
from patchwarden.evals.backtest import backtest
from patchwarden.evals.history import merged_changes
from patchwarden.host.repository import Repository
from patchwarden.languages.roles import role_of
from patchwarden.languages.table import is_code
from patchwarden.runs.chain import read_chain
from patchwarden.runs.context import Options

RECENT = 12


def choose(clone: Path) -> str:
    """Apply the rule of choice. If no recent commit changes code, take the newest that does."""
    with tempfile.TemporaryDirectory() as folder:
        repository = Repository(clone, Path(folder))
        changes = merged_changes(repository, repository.resolve("HEAD"))
        for change in changes[:RECENT]:
            if has_code_and_tests(repository, change):
                return change.commit
        for change in changes:
            for path, sides in repository.differences(change.parent, change.commit).items():
                is_source = is_code(path) and role_of(path, Layout()) == "source"
                if is_source and changes_code(repository, path, *sides):
                    return change.commit
    return "HEAD"


def attempt(clone: Path) -> dict[str, Any]:
    options = Options(clone, commit=choose(clone), runs=clone.parent / ".runs")
    result = backtest(options, 1).model_dump(mode="json")
    row = next(iter(result["details"]["rows"]), result)
    return {"repository": clone.name, **row}


def is_set_up(row: dict[str, Any]) -> bool:
    if row["outcome"] not in ("verified", "rejected"):
        return False
    counts = [link.data for link in read_chain(Path(row["run"])).links if link.kind == "baseline"]
    passed, failed = (sum(each[key] for each in counts) for key in ("passed", "failed"))
    lost = any("could not be tested" in each["message"] for each in row["findings"])
    return passed > failed and not lost


def describe(row: dict[str, Any]) -> str:
    rules = {each["rule"] for each in row["findings"] if each["severity"] != "note"}
    return " ".join([row["outcome"], *(f"`{rule}`" for rule in sorted(rules))])


def main(folder: Path, names: list[str]) -> None:
    results = folder / "set-up.jsonl"
    results.touch()

    def tries() -> dict[str, list[dict[str, Any]]]:
        found: dict[str, list[dict[str, Any]]] = {}
        for row in map(json.loads, results.read_text().splitlines()):
            found.setdefault(row["repository"], []).append(row)
        return found

    clones = sorted(path.parent.name for path in folder.glob("*/.git"))
    for name in names or [name for name in clones if name not in tries()]:
        row = attempt(folder / name)
        with results.open("a") as file:
            file.write(json.dumps(row) + "\n")
        print(name, describe(row), row.get("seconds"), file=sys.stderr, flush=True)
    every = tries()
    print("| Repository | First try | Last try |\n| --- | --- | --- |")
    for name, rows in sorted(every.items()):
        print(f"| {name} | {describe(rows[0])} | {describe(rows[-1])} |")
    first, last = (sum(is_set_up(rows[n]) for rows in every.values()) for n in (0, -1))
    print(f"\nSet up: {first} of {len(every)} at the first try, and {last} at the last.")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        raise SystemExit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2:])
