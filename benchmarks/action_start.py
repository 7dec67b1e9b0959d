"""How long the Action takes before it can work, each figure beside its baseline.

Run `python benchmarks/action_start.py` with a Python that has pip and venv. Installs start with
empty caches, so they need a package index.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SKIPS = 21


def seconds(*command: str | Path, **variables: str) -> float:
    start = time.perf_counter()
    subprocess.run(command, env=os.environ | variables, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def median(*command: str | Path, **variables: str) -> float:
    return statistics.median(seconds(*command, **variables) for _ in range(SKIPS))


def event(folder: Path, label: str) -> dict[str, str]:
    path = folder / "event.json"
    issue = '{"number": 1, "title": "Broken"}'
    path.write_text(f'{{"action": "labeled", "label": {{"name": "{label}"}}, "issue": {issue}}}')
    return {"GITHUB_EVENT_NAME": "issues", "GITHUB_EVENT_PATH": str(path)}


def install(folder: Path, stage: str) -> float:
    return seconds(
        *("bash", ROOT / "src/patchwarden/action/install.sh"),
        **event(folder, "patchwarden"),
        PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        PATCHWARDEN_STAGE=stage,
        RUNNER_TEMP=str(folder),
        UV_CACHE_DIR=str(folder / f"cache-{stage}"),
        PIP_NO_CACHE_DIR="1",
    )


def plain_pip(folder: Path) -> float:
    lock = ROOT / "requirements/runtime.txt"
    made = seconds(sys.executable, "-m", "venv", folder / "plain")
    return made + seconds(folder / "plain/bin/pip", "install", "--no-cache-dir", "-r", lock)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        skipped = median(sys.executable, "-I", ROOT / "entrypoint.py", **event(folder, "bug"))
        bare = median(sys.executable, "-I", "-c", "")
        print(f"skipped event: {skipped:.2f} s; Python alone: {bare:.2f} s", flush=True)
        work, gate, pip = install(folder, "work"), install(folder, "gate"), plain_pip(folder)
        print(f"cold install, work: {work:.1f} s; pip: {pip:.1f} s; ratio: {work / pip:.2f}")
        print(f"cold install, gate or delivery: {gate:.1f} s")


if __name__ == "__main__":
    main()
