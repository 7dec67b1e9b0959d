"""Check the upstream fix of each recipe in benchmarks/bugs, with no configuration.

Usage: scripts/with-engine python benchmarks/recipes.py [NAME]...

Prints a Markdown table, and exits with 1 if any verdict is not the expected one. The recipe's
prepared image and baseline are removed first, so that the first preparation is cold.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BUGS = Path(__file__).parent / "bugs"
FLAKY_RUNS = 5
COLUMNS = ("Recipe", "Expected", "Verdict", "Right", "Warnings", "Cold", "Warm", "Check")


@dataclass(frozen=True)
class Timed:
    result: dict[str, Any]
    seconds: float

    def rules(self, severity: str) -> set[str]:
        return {f["rule"] for f in self.result["findings"] if f["severity"] == severity}


def materialize(name: str, folder: Path) -> None:
    subprocess.run([sys.executable, BUGS / "materialize.py", BUGS / name, folder], check=True)


def patchwarden(folder: Path, *arguments: str) -> Timed:
    places = {"PATCHWARDEN_CACHE": str(folder / "cache"), "PATCHWARDEN_RUNS": str(folder / "runs")}
    start = time.monotonic()
    done = subprocess.run(
        [sys.executable, "-m", "patchwarden", *arguments, "--repo", "repo", "--json"],
        cwd=folder,
        env=os.environ | places,
        capture_output=True,
        check=False,
    )
    return Timed(json.loads(done.stdout), time.monotonic() - start)


def images(*options: str) -> list[str]:
    command = ["docker", "images", "--quiet", "--no-trunc", *options]
    return list(dict.fromkeys(subprocess.check_output(command, text=True).split()))


def prepare_cold(folder: Path) -> Timed:
    """Time a preparation, and do it again if it turns out that the engine had the image."""
    known = images()
    first = patchwarden(folder, "prepare")
    image = first.result["details"].get("environment", {}).get("image")
    if image not in known:
        return first
    # An image with the project's linters may be built on it.
    for later in [*images("--filter", f"since={image}"), image]:
        parent = ["docker", "inspect", "--format", "{{.Parent}}", later]
        if image in (later, subprocess.check_output(parent, text=True).strip()):
            subprocess.run(["docker", "rmi", "--force", later], capture_output=True, check=True)
    return patchwarden(folder, "prepare")


def measure(name: str, folder: Path) -> tuple[bool, list[str]]:
    """Return whether every verdict was right, and the recipe's row."""
    traits = json.loads((BUGS / name / "case.json").read_text())["traits"]
    expected = "rejected" if "changes-existing-test" in traits else "verified"
    materialize(name, folder)
    cold, warm = prepare_cold(folder), patchwarden(folder, "prepare")
    runs = FLAKY_RUNS if "flaky-tests" in traits else 1
    checks = [patchwarden(folder, "check", "--patch", "fix.patch") for _ in range(runs)]
    for finding in (f for check in checks for f in check.result["findings"]):
        if finding["severity"] == "error":
            print(f"{name}: {finding['rule']}: {finding['message']}", file=sys.stderr)
    verdicts = [check.result["outcome"] for check in checks]
    warnings = sorted({rule for check in checks for rule in check.rules("warning")})
    seconds = (cold.seconds, warm.seconds, sum(check.seconds for check in checks) / runs)
    right = verdicts.count(expected)
    row = [name, expected, ", ".join(sorted(set(verdicts))), f"{right}/{runs}", ", ".join(warnings)]
    return right == runs, [*row, *(f"{value:.1f} s" for value in seconds)]


def main() -> int:
    known = sorted(path.parent.name for path in BUGS.glob("*/case.json"))
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="a recipe; by default, all")
    names = parser.parse_args().names or known
    if unknown := sorted(set(names) - set(known)):
        parser.error(f"no recipe {', '.join(unknown)}; there are {', '.join(known)}")
    print(f"| {' | '.join(COLUMNS)} |\n|{'---|' * len(COLUMNS)}", flush=True)
    right = 0
    for name in names:
        with tempfile.TemporaryDirectory(prefix="recipe-") as folder:
            is_right, row = measure(name, Path(folder))
        right += is_right
        print(f"| {' | '.join(row)} |", flush=True)
    print(f"\n{right} of {len(names)} recipes got the expected verdict.")
    return 0 if right == len(names) else 1


if __name__ == "__main__":
    sys.exit(main())
