import json
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from patchwarden.agent import runtimes
from patchwarden.errors import HostError, InvalidInput
from tests.support.repos import ROOT


@pytest.fixture
def toolchain(tmp_path, monkeypatch):
    """Put a stand-in node and npm on the PATH; npm runs the given shell code."""

    def make(npm, version="v20.1.0"):
        for name, code in {"node": f'echo "{version} $0"', "npm": npm}.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{code}\n")
            (tmp_path / name).chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.defpath}")

    return make


def test_runs_at_once_install_once_and_show_npm_no_key(scope, toolchain, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "key")
    toolchain(f'echo "installed$OPENAI_API_KEY" >> "{tmp_path}/log"; sleep 0.3')
    scope = replace(scope, cache=tmp_path / "cache")
    with ThreadPoolExecutor() as pool:
        commands = list(pool.map(runtimes.worker_command, ["typescript"] * 3, [scope] * 3))
    assert commands == [commands[0]] * 3
    assert (tmp_path / "log").read_text() == "installed\n"


def test_a_failed_install_is_explained_and_tried_again(scope, toolchain, tmp_path):
    toolchain("echo no registry >&2; exit 1")
    for _ in range(2):
        with pytest.raises(HostError, match="no registry"):
            runtimes.worker_command("typescript", replace(scope, cache=tmp_path / "cache"))


def test_an_old_node_is_refused(toolchain):
    toolchain("true", version="v18.9.0")
    with pytest.raises(InvalidInput, match="too old"):
        runtimes.find_node(os.environ)


def test_the_npm_lock_pins_hashes_and_no_addresses():
    lock = json.loads((ROOT / "src/patchwarden/worker/typescript/package-lock.json").read_text())
    packages = [facts for name, facts in lock["packages"].items() if name]
    assert packages
    assert all("integrity" in facts and "resolved" not in facts for facts in packages)


def test_a_cache_with_too_little_room_is_passed_over(scope, toolchain, monkeypatch):
    toolchain("true")
    monkeypatch.setattr(runtimes, "_INSTALL_BYTES", 1 << 62)
    scope = replace(scope, cache=scope.scratch.parent / "cache")
    assert runtimes.worker_command("typescript", scope)[1].startswith(str(scope.scratch))
