"""Compiled extensions: `rebuild keep PLAN` during preparation, `rebuild again PLAN` offline."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any

from .installed import from_tree

# Calls one hook of the build backend, and leaves its answer in the folder.
_CALL = """
import importlib, json, pathlib, sys
backend, name, folder, *path = sys.argv[1:]
sys.path[:0] = path
module, _, attribute = backend.partition(":")
hooks = importlib.import_module(module)
hook = getattr(getattr(hooks, attribute) if attribute else hooks, name)
answer = hook(folder) if name == "build_editable" else hook()
pathlib.Path(folder, "answer").write_text(json.dumps(answer))
"""


def keep(plan: dict[str, Any]) -> int:
    """Note what the install compiled, and keep the tools to compile it again."""
    built = []
    for path in sorted(Path(plan["tree"]).rglob("*.so")):
        if str(path) in plan["tracked"]:
            continue
        if path.with_name(f"{path.name.partition('.')[0]}.py").exists():
            path.unlink()  # Compiled from Python, it would hide every change to that file.
        else:
            built.append(str(path))
    moved = _move_within_reach(plan["tree"])
    Path(plan["state"]).write_text(json.dumps({"built": built, "moved": moved}))
    if not built and not moved:
        return 0
    subprocess.run(["uv", "venv", "--python", sys.executable, plan["venv"]], check=True)
    install = ["uv", "pip", "install", "--python", f"{plan['venv']}/bin/python"]
    status = subprocess.run([*install, *plan["requires"]]).returncode
    with tempfile.TemporaryDirectory() as folder:
        more = _call(plan, "get_requires_for_build_editable", folder)
    return status or (subprocess.run([*install, *more]).returncode if more else 0)


def _move_within_reach(tree: str) -> dict[str, str]:
    """Some backends install extensions outside the tree, where a test container cannot write."""
    moved = {}
    for distribution, _, _ in from_tree(tree):
        for file in distribution.files or ():
            if file.suffix == ".so":
                source, target = Path(str(file.locate())), Path.home() / ".extensions" / file
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.move(str(source), target)
                source.symlink_to(target)
                moved[str(file)] = str(target)
    return moved


def again(plan: dict[str, Any]) -> int:
    """Compile the extensions from the tree under test, in place of the image's."""
    state = json.loads(Path(plan["state"]).read_text())
    old = [*state["built"], *state["moved"].values()]
    if not old:
        return 0
    # An optional extension may fail to build without failing the build.
    for path in old:
        Path(path).unlink(missing_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        name = _call(plan, "build_editable", folder)
        if not name:
            return 1
        with zipfile.ZipFile(Path(folder, name)) as wheel:
            for member in state["moved"].keys() & set(wheel.namelist()):
                Path(state["moved"][member]).write_bytes(wheel.read(member))
    return 0


def _call(plan: dict[str, Any], hook: str, folder: str) -> Any:
    env = {**os.environ, **plan["env"], "PATH": f"{plan['venv']}/bin:{os.environ['PATH']}"}
    command = ["python", "-I", "-c", _CALL, plan["backend"], hook, folder, *plan["backend_path"]]
    if subprocess.run(command, env=env).returncode != 0:
        return None
    return json.loads(Path(folder, "answer").read_text())


if __name__ == "__main__":
    action = {"keep": keep, "again": again}[sys.argv[1]]
    sys.exit(action(json.loads(Path(sys.argv[2]).read_text(encoding="utf-8"))))
