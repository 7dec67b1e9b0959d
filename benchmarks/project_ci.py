"""Count how many pull requests pass their repository's own lint, format and type commands.

scripts/with-engine python benchmarks/project_ci.py FOLDER [NAME...] [--cost]

FOLDER holds a clone of each repository in project_ci.toml. A scripted model writes an upstream fix
with blemishes: other quotes, lost indentation in Go, a long line, an unused import and a type
error. If it gets a retry, it mends the type error and the import. `run` has no configuration.

The repository's commands then run on this machine, apart from Patchwarden: on the blemished fix,
which should fail, and on the delivered one. They need uv, Node.js, Go and golangci-lint 2.7.
"""

import argparse
import io
import re
import subprocess
import sys
import tempfile
import time
import tokenize
import tomllib
from pathlib import Path

import patchwarden
from patchwarden.config.settings import Layout
from patchwarden.languages.roles import role_of
from patchwarden.languages.table import LANGUAGES, is_code
from patchwarden.records.base import Record

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.support.scripts import scripted, writing

_LONG = ", ".join(f"'the_limit_for_the_{name}_case': 1.5" for name in ("first", "second", "third"))
_ANSWER = "Mend the reported fault."
_IMPORTS = {
    ".py": (r"(?m)^(?=import |from (?!__future__))", "import ftplib\n"),
    ".ts": (r"\A", "import * as dgram from 'node:dgram';\n"),
    ".js": (r"(?m)^(?=(var|const) .*require\()", "var dgram = require('dgram');\n"),
    ".go": (r"(?m)^(?=import )", 'import "os/user"\n'),
}


class Case(Record):
    commit: str
    right: str
    wrong: str = ""
    after: str = ""
    no_formatter: bool = False
    install: str = ":"
    ci: tuple[str, ...]


def git(folder: Path, *arguments: str) -> str:
    return subprocess.check_output(["git", "-C", folder, *arguments], text=True)


def untidy(path: str, old: str, new: str) -> str:
    """Swap the quotes of the plain strings on new lines; in Go, indent those lines with spaces."""
    known, lines = set(old.splitlines()), new.splitlines(keepends=True)
    in_strings = set()
    for token in tokenize.generate_tokens(io.StringIO(new).readline) if path[-3:] == ".py" else ():
        if token.type == tokenize.STRING and token.start[0] != token.end[0]:
            in_strings |= set(range(token.start[0] - 1, token.end[0]))
    for number, line in enumerate(lines):
        if line.rstrip("\n") in known or number in in_strings:
            continue
        if path.endswith(".go"):
            lines[number] = re.sub(r"^\t+", lambda tabs: "    " * len(tabs[0]), line)
        elif not ("'" in line and '"' in line) and not re.search(r'[\\`#]|//|"""', line):
            lines[number] = line.translate(str.maketrans("'\"", "\"'"))
    return "".join(lines)


def attempts(repo: Path, case: Case) -> tuple[dict[str, str], list[dict[str, object]]]:
    """Return the files of the first attempt, and the turns of the second."""
    paths = git(repo, "diff", "--name-only", "HEAD", case.commit).split()
    upstream = {path: git(repo, "show", f"{case.commit}:{path}") for path in paths}
    files = {
        path: untidy(path, (repo / path).read_text(), text) if is_code(path) else text
        for path, text in upstream.items()
    }
    source = [p for p in paths if is_code(p) and role_of(p, Layout()) == "source"][-1]
    suffix = Path(source).suffix
    place, unused = _IMPORTS[suffix]
    value = {".py": f" = {{{_LONG}}}", ".go": f"{{{_LONG}}}".replace("'", '"')}
    declared = f"{case.wrong or case.right}{value.get(suffix, f' = {{{_LONG}}};')}\n{case.after}"
    files[source] = re.sub(place, unused, files[source], count=1) + f"\n{declared.strip()}\n"
    if case.no_formatter:
        return files, writing(upstream, _ANSWER)
    # A script cannot read what the formatter and the fixer have made of the import.
    spellings = (unused, unused.replace("'", '"'), unused.replace("var ", "const "))
    mends = dict.fromkeys(spellings, "") | {case.wrong: case.right}
    edits = [
        {"file_path": f"/{source}", "old_string": old, "new_string": new}
        for old, new in mends.items()
        if old
    ]
    return files, [*({"tool": "edit_file", "args": each} for each in edits), {"say": _ANSWER}]


def failing(repo: Path, commands: tuple[str, ...], show: bool = False) -> int:
    count = 0
    for command in commands:
        done = subprocess.run(["sh", "-c", command], cwd=repo, capture_output=True, check=False)
        count += bool(done.returncode)
        if done.returncode and show:
            said = (done.stdout + done.stderr).decode(errors="replace")[-2000:]
            print(f"{repo.name}: {command}\n{said}", file=sys.stderr)
    return count


def play(clone: Path, case: Case, scratch: Path) -> tuple[object, ...]:
    repo = scratch / clone.name
    git(scratch, "clone", "--quiet", str(clone))
    git(repo, "checkout", "--quiet", "-B", "main", f"{case.commit}^")
    files, retry = attempts(repo, case)
    model = scripted(scratch, fixer=[writing(files, _ANSWER), retry])
    (scratch / "issue.md").write_text("# " + git(repo, "log", "-1", "--format=%B", case.commit))
    result = patchwarden.fix(repo, scratch / "issue.md", model)
    for finding in result.findings:
        if finding.severity == "error" or finding.rule == "project-check":
            print(f"{clone.name}: {finding.rule}: {finding.message}", file=sys.stderr)
    if result.outcome != "verified" or not result.run:
        return clone.name, "", result.outcome, result.attempts, ""
    failing(repo, (case.install,), show=True)
    for path, text in files.items():
        (repo / path).write_text(text)
    before = failing(repo, case.ci)
    git(repo, "checkout", "--quiet", "--", *files)
    git(repo, "apply", str(Path(result.run, "patch.diff")))
    after = failing(repo, case.ci, show=True)
    counts = (f"{count} of {len(case.ci)}" for count in (before, after))
    print(clone.name, result.run, file=sys.stderr)
    return clone.name, next(counts), result.outcome, result.attempts, next(counts)


def cost(clone: Path, case: Case, scratch: Path) -> tuple[object, ...]:
    linters = (
        each for language in LANGUAGES if language.linting for each in language.linting.linters
    )
    off = "".join(f'[[check]]\nname = "{each.name}"\nenabled = false\n' for each in linters)

    def seconds(config: str) -> float:
        (file := scratch / "config.toml").write_text(config)
        start = time.monotonic()
        result = patchwarden.check(clone, base=f"{case.commit}^", head=case.commit, config=file)
        if result.outcome != "verified":
            raise SystemExit(f"{clone.name}: {result.outcome}")
        return round(time.monotonic() - start, 1)

    seconds("")  # Fills the caches.
    return clone.name, seconds(off), seconds("")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--cost", action="store_true", help="time a warm `check` of each fix")
    given = parser.parse_args()
    cases = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
    work, columns = play, ["Fail as written", "Outcome", "Attempts", "Fail as delivered"]
    if given.cost:
        work, columns = cost, ["Seconds without the checks", "With them"]
    print(f"| Repository | {' | '.join(columns)} |\n{'| --- ' * (len(columns) + 1)}|")
    for name in given.names or cases:
        with tempfile.TemporaryDirectory() as scratch:
            row = work((given.folder / name).resolve(), Case(**cases[name]), Path(scratch))
        print(f"| {' | '.join(map(str, row))} |", flush=True)


if __name__ == "__main__":
    main()
