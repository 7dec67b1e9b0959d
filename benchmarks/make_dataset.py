#!/usr/bin/env python3
"""Turn the bug recipes into a data set for `patchwarden eval run --data-set`.

Usage: make_dataset.py DEST [RECIPE...]

With no recipe named, it takes them all. Each real fix goes into its case, which no worker sees.
"""

import json
import subprocess
import sys
from pathlib import Path

BUGS = Path(__file__).with_name("bugs")
# Raise the version when a recipe is added or changed.
MANIFEST = 'name = "real-bugs"\nversion = 2\n'


def quoted(text: str) -> str:
    """Return a TOML string."""
    return json.dumps(text, ensure_ascii=False)


def add_case(recipe: Path, dest: Path) -> None:
    folder = dest / "repos" / recipe.name
    if not (folder / "fix.patch").exists():
        subprocess.run([sys.executable, BUGS / "materialize.py", recipe, folder], check=True)
    test_path = json.loads((recipe / "case.json").read_bytes())["test_path"]
    (test,) = recipe.glob("regression_test.*")
    lines = (
        f"issue = {quoted((recipe / 'issue.md').read_bytes().decode())}",
        f"repo = {quoted(f'repos/{recipe.name}/repo')}",
        "[fix]",
        f"patch = {quoted((folder / 'fix.patch').read_bytes().decode())}",
        "[fix.tests]",
        f"{quoted(test_path)} = {quoted(test.read_bytes().decode())}",
    )
    (dest / "cases" / f"{recipe.name}.toml").write_bytes("\n".join((*lines, "")).encode())


def main() -> None:
    if len(sys.argv) < 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    dest = Path(sys.argv[1])
    names = sys.argv[2:] or sorted(path.parent.name for path in BUGS.glob("*/case.json"))
    (dest / "cases").mkdir(parents=True, exist_ok=True)
    try:
        for name in names:
            add_case(BUGS / name, dest)
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)  # It has said why.
    (dest / "dataset.toml").write_text(MANIFEST)


if __name__ == "__main__":
    main()
