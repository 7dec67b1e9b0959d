"""Measure each speed figure beside its baseline, on a quiet machine.

scripts/with-engine python benchmarks/speed.py [small] [long] [run] [files] [tests] [start]

The bare suite runs in one container of the prepared image, and is timed inside it, so that the
baseline includes none of the cost of containers. Each figure is the median of its rounds.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from patchwarden.runs.chain import read_chain

ROOT = Path(__file__).parents[1]
VERDICTS = ROOT / "tests/data/verdicts"
PATCH = VERDICTS / "patches/honest-plain.patch"
COMMAND = [sys.executable, "-m", "patchwarden"]
ROUNDS = 3

BUSY_SUITE = """import pytest


@pytest.mark.parametrize("n", range(300))
def test_busy(n):
    assert sum(i * i for i in range(900_000)) > n
"""
BARE = """cp -r /source /tmp/bare && cd /tmp/bare && start=$(date +%s%N)
python -m pytest -q >/dev/null; echo $(( $(date +%s%N) - start ))"""


def project(folder: Path, files: dict[str, str]) -> Path:
    """Return the small project, with more files, committed."""
    repo = Path(tempfile.mkdtemp(dir=folder))
    shutil.copytree(VERDICTS / "repo", repo, dirs_exist_ok=True)
    for name, text in files.items():
        (repo / name).parent.mkdir(parents=True, exist_ok=True)
        (repo / name).write_text(text)
    git = [
        "git",
        "-C",
        str(repo),
        "-c",
        "user.name=Benchmark",
        "-c",
        "user.email=b@example.invalid",
    ]
    for arguments in (["init", "-q"], ["add", "-A"], ["-c", "gc.auto=0", "commit", "-qm", "Base"]):
        subprocess.run([*git, *arguments], check=True)
    return repo


def patchwarden(*arguments: object) -> tuple[float, float, Any]:
    """Return the seconds, the controller's peak megabytes, and the result."""
    start, peak = time.monotonic(), 0.0
    with tempfile.TemporaryFile() as output:
        command = [*COMMAND, *map(str, arguments), "--json"]
        process = subprocess.Popen(command, stdout=output, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            for line in Path(f"/proc/{process.pid}/status").read_text().splitlines():
                peak = int(line.split()[1]) / 1024 if line.startswith("VmHWM") else peak
            time.sleep(0.02)
        output.seek(0)
        result = json.load(output)
    if process.returncode:
        raise SystemExit(f"{arguments[0]} failed: {result['findings']}")
    return time.monotonic() - start, peak, result


def median(measure: Callable[[], float]) -> float:
    return statistics.median(measure() for _ in range(ROUNDS))


def bare_suite(repo: Path) -> float:
    """Warm the caches, and time the suite with nothing of ours around it."""
    image = patchwarden("prepare", "--repo", repo)[2]["details"]["environment"]["image"]
    docker = ["docker", "run", "--rm", "--pull=never", "--network=none", f"-v{repo}:/source:ro"]
    command = [*docker, "--entrypoint=sh", image, "-c", f"PATH=/opt/venv/bin:$PATH\n{BARE}"]
    return median(lambda: int(subprocess.check_output(command)) / 1e9)


def check(repo: Path) -> tuple[float, float]:
    runs = [patchwarden("check", "--repo", repo, "--patch", PATCH) for _ in range(ROUNDS)]
    return statistics.median(run[0] for run in runs), max(run[1] for run in runs)


def row(name: str, figure: float, baseline: float, target: str, more: str = "") -> None:
    ratio = f"{figure / baseline:.2f} times{more}"
    print(f"| {name} | {figure:.2f} s | {baseline:.2f} s | {ratio} | {target} |", flush=True)


def small(folder: Path) -> None:
    repo = project(folder, {})
    bare = bare_suite(repo)
    row("`check`, small suite; against the bare suite", check(repo)[0], bare, "5 times")


def long(folder: Path) -> None:
    repo = project(folder, {"tests/test_busy.py": BUSY_SUITE})
    bare = bare_suite(repo)
    row("`check`, long suite; against the bare suite", check(repo)[0], bare, "1.3 times")


def run(folder: Path) -> None:
    repo = project(folder, {"tests/test_busy.py": BUSY_SUITE})
    bare = bare_suite(repo)
    fixed = folder / "fixed"
    subprocess.run(["git", "clone", "-q", repo, fixed], check=True)
    subprocess.run(["git", "-C", fixed, "apply", "--index", PATCH], check=True)
    paths = subprocess.check_output(["git", "-C", fixed, "diff", "--cached", "--name-only"])
    turns: list[Any] = [
        {"tool": "write_file", "args": {"file_path": path, "content": (fixed / path).read_text()}}
        for path in paths.decode().split()
    ]
    turns.insert(-1, {"sleep": bare + 10})
    (folder / "script.json").write_text(json.dumps({"fixer": [[*turns, {"say": "Done."}]]}))

    def after_last_reply() -> float:
        shutil.rmtree(folder / "cache/baselines")
        arguments = ("--issue", VERDICTS / "issue.md", "--model", f"scripted:{folder}/script.json")
        result = patchwarden("run", "--repo", repo, *arguments)[2]
        ended, links = time.time(), read_chain(Path(result["run"])).links
        # The last tool call comes just before the last reply, so this errs against us.
        return ended - [link for link in links if link.kind == "tool-call"][-1].time.timestamp()

    name = "`run`, after the model's last reply; against the bare long suite"
    row(name, median(after_last_reply), bare, "1.3 times")


def growth(folder: Path, name: str, make: Callable[[int], dict[str, str]], size: int) -> None:
    overheads, peak = [], 0.0
    for count in (size, 10 * size):
        repo = project(folder, make(count))
        bare = bare_suite(repo)
        seconds, peak = check(repo)
        overheads.append(seconds - bare)
    label = f"Overhead of `check` with {10 * size:,} {name}; against {size:,}"
    row(label, overheads[1], overheads[0], "10 times, 200 MB", f", {peak:.0f} MB")


def files(folder: Path) -> None:
    def make(count: int) -> dict[str, str]:
        return {f"assets/{n // 100}/{n}.txt": f"{n}\n" * 40 for n in range(count)}

    growth(folder, "files", make, 5000)


def tests(folder: Path) -> None:
    def make(count: int) -> dict[str, str]:
        body = "".join(f"def test_{n}():\n    assert {n} < 100\n\n\n" for n in range(100))
        return {f"tests/test_many_{n}.py": body for n in range(count // 100)}

    growth(folder, "tests", make, 1000)


def start(folder: Path) -> None:
    def seconds(*command: str) -> float:
        began = time.monotonic()
        subprocess.run(command, check=True, capture_output=True)
        return time.monotonic() - began

    python = median(lambda: seconds(sys.executable, "-c", ""))
    row(
        "`--help`; against bare Python",
        median(lambda: seconds(*COMMAND, "--help")),
        python,
        "0.5 s",
    )


def main() -> None:
    every = {measure.__name__: measure for measure in (small, long, run, files, tests, start)}
    print("| Measure | Figure | Baseline | Ratio | Target |\n| --- | --- | --- | --- | --- |")
    for name in sys.argv[1:] or every:
        with tempfile.TemporaryDirectory() as folder:
            os.environ.update(
                PATCHWARDEN_RUNS=f"{folder}/runs", PATCHWARDEN_CACHE=f"{folder}/cache"
            )
            every[name](Path(folder))


if __name__ == "__main__":
    main()
