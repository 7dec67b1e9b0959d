"""Compiled extensions: `rebuild keep` during preparation, then `rebuild again` offline."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import sysconfig
import tempfile
from importlib import metadata
from pathlib import Path
from typing import Any

_BUILD = """
import importlib, sys
backend, folder, *path = sys.argv[1:]
sys.path[:0] = path
module, _, attribute = backend.partition(":")
hooks = importlib.import_module(module)
(getattr(hooks, attribute) if attribute else hooks).build_editable(folder)
"""


def keep(plan: dict[str, Any]) -> int:
    """Note what the install compiled, and keep the tools to compile it again."""
    tracked = set(plan["tracked"])
    built = [path for path in Path(plan["tree"]).rglob("*.so") if str(path) not in tracked]
    for path in built:
        # Compiled from Python, it would hide every change to that file.
        if path.with_name(f"{path.name.partition('.')[0]}.py").exists():
            path.unlink()
    built = [path for path in built if path.exists()]
    state = {"built": [str(path) for path in built], "elsewhere": _compiled_elsewhere(plan)}
    Path(plan["state"]).write_text(json.dumps(state))
    if not built:
        return 0
    subprocess.run(["uv", "venv", "--python", sys.executable, plan["venv"]], check=True)
    command = ["uv", "pip", "install", "--python", f"{plan['venv']}/bin/python", *plan["requires"]]
    return subprocess.run(command).returncode


def again(plan: dict[str, Any]) -> int:
    state = json.loads(Path(plan["state"]).read_text())
    if state["elsewhere"]:
        print("The project's extensions are installed outside its tree, and cannot be rebuilt.")
        print("Set environment.build to a command that builds them in place.")
        return 1
    if not state["built"]:
        return 0
    # An optional extension may fail to build without failing the build.
    for path in state["built"]:
        Path(path).unlink(missing_ok=True)
    env = {**os.environ, **plan["env"], "PATH": f"{plan['venv']}/bin:{os.environ['PATH']}"}
    with tempfile.TemporaryDirectory() as folder:
        command = ["python", "-I", "-c", _BUILD, plan["backend"], folder, *plan["backend_path"]]
        return subprocess.run(command, env=env).returncode


def _compiled_elsewhere(plan: dict[str, Any]) -> bool:
    return any(
        f"file://{plan['tree']}" in (found.read_text("direct_url.json") or "")
        and '"editable"' in (found.read_text("direct_url.json") or "")
        and any(file.suffix == ".so" for file in found.files or ())
        for found in metadata.distributions(path=[sysconfig.get_path("purelib")])
    )


if __name__ == "__main__":
    action = {"keep": keep, "again": again}[sys.argv[1]]
    sys.exit(action(json.loads(Path(sys.argv[2]).read_text(encoding="utf-8"))))
