"""Time a warm `check` of a merged commit, beside the project's own warm test command.

scripts/with-engine python benchmarks/real_speed.py CLONE COMMIT [--own COMMAND] [--break EDIT]

The project's command runs twice on the commit, in one test container, and the second run is timed
inside it. `check --kind auto` runs twice too, with its image and baseline cached for the second.

With `--break PATH:OLD:NEW`, a scripted model then writes the commit with that replacement, which
must break an old test. The attempt is timed from the model's last edit to the refusal.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

from speed import COMMAND, patchwarden, row

from patchwarden.project import open_project
from patchwarden.records.suite import Command
from patchwarden.runs.chain import read_chain
from patchwarden.runs.context import Conclusion, Options, RunContext
from patchwarden.runs.lifecycle import start_run
from patchwarden.verifier.testbeds import Testbeds

TWICE = """export GOFLAGS=-count=1
({command}) >/dev/null 2>&1
start=$(date +%s%N)
({command}) >/tmp/log 2>&1 || {{ tail -n 20 /tmp/log >&2; exit; }}
echo $(( $(date +%s%N) - start ))"""


def own_seconds(clone: Path, commit: str, command: str | None) -> float:
    def flow(run: RunContext) -> Conclusion:
        project = open_project(run)
        bed, repository = Testbeds(run, project).first, project.repository
        script = TWICE.format(command=command or bed.recipe.command_from_top)
        tree = repository.tree_of(repository.resolve(commit))
        (done,) = bed.runner.result().execute(tree, [Command(argv=("sh", "-c", script))])
        return Conclusion("done", output={"nanoseconds": done.stdout, "log": done.stderr})

    details = start_run("prepare", Options(clone, commit=f"{commit}~"), flow).details
    if not details.get("nanoseconds"):
        # One that stops at its first failure would make a false baseline.
        raise SystemExit(f"{details.get('log')}\nThe command failed. Give a whole one with --own.")
    return int(str(details["nanoseconds"])) / 1e9


def refusal_seconds(clone: Path, commit: str, edit: str, folder: Path) -> float:
    def git(*arguments: str) -> str:
        return subprocess.check_output(["git", "-C", clone, *arguments], text=True)

    broken, old, new = edit.split(":", 2)
    paths = {*git("diff", "--name-only", "--diff-filter=d", f"{commit}~", commit).split(), broken}
    texts = {path: git("show", f"{commit}:{path}") for path in paths}
    texts[broken] = texts[broken].replace(old, new, 1)
    turns = [{"tool": "write_file", "args": {"file_path": p, "content": texts[p]}} for p in texts]
    (folder / "script.json").write_text(json.dumps({"fixer": [[*turns, {"say": "Done."}]]}))
    (folder / "issue.md").write_text(f"# {git('log', '-1', '--format=%s', commit)}")
    git("clone", "--quiet", "--shared", ".", str(folder / "base"))
    git(
        "-C",
        str(folder / "base"),
        "reset",
        "--quiet",
        "--hard",
        git("rev-parse", f"{commit}~")[:40],
    )
    arguments = ["--repo", folder / "base", "--issue", folder / "issue.md", "--max-attempts", "1"]
    arguments += ["--model", f"scripted:{folder}/script.json", "--json"]
    said = subprocess.run([*COMMAND, "run", *map(str, arguments)], capture_output=True, check=False)
    result = json.loads(said.stdout)
    if not any(finding["rule"] == "regression" for finding in result["findings"]):
        raise SystemExit(f"The edit broke no old test: {result['findings']}")
    times = {link.kind: link.time for link in read_chain(Path(result["run"])).links}
    return (times["attempt"] - times["tool-call"]).total_seconds()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("clone", type=Path)
    parser.add_argument("commit")
    parser.add_argument("--own", help="the project's command, if not the one that `init` shows")
    parser.add_argument("--break", dest="edit", metavar="PATH:OLD:NEW")
    given = parser.parse_args()
    clone, commit = given.clone.resolve(), given.commit
    check = ("check", "--repo", clone, "--base", f"{commit}~", "--head", commit, "--kind", "auto")
    patchwarden(*check)
    seconds, own = patchwarden(*check)[0], own_seconds(clone, commit, given.own)
    row(f"`check`, {clone.name}", seconds, own, "1.3 times")
    if given.edit:
        with tempfile.TemporaryDirectory() as folder:
            refused = refusal_seconds(clone, commit, given.edit, Path(folder))
        row(f"A refused attempt, {clone.name}", refused, own, "0.5 times")


if __name__ == "__main__":
    main()
