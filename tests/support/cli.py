"""Running the real command, and looking for what it left behind."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import psutil

from patchwarden.host.scope import OWNER_LABEL
from patchwarden.runs.chain import Intent, Start, read_chain

COMMAND = [sys.executable, "-m", "patchwarden"]
launcher = COMMAND
"""What `patchwarden` runs. tests/conftest.py may put a stand-in here."""


@dataclass
class Ran:
    code: int
    stdout: str
    stderr: str

    @property
    def result(self):
        return json.loads(self.stdout)

    @property
    def folder(self):
        return Path(self.result["run"])

    def rules(self, severity):
        return {f["rule"] for f in self.result["findings"] if f["severity"] == severity}


def patchwarden(*arguments, cwd=None, **variables):
    done = subprocess.run(
        [*launcher, *map(str, arguments)],
        capture_output=True,
        text=True,
        cwd=cwd,
        env=os.environ | variables,
    )
    assert "Traceback (most recent call last)" not in done.stderr, done.stderr
    return Ran(done.returncode, done.stdout, done.stderr)


def leftovers(folder, containers=True):
    """Return the processes, containers and scratch folders of a run that still exist."""
    run = read_chain(folder)
    owner, intents = run.last("start", Start).owner, run.all("intent", Intent)
    found = [i.name for i in intents if i.kind == "folder" and Path(i.name).exists()]
    for process in psutil.process_iter(["cmdline", "environ", "status"]):
        words = [*(process.info["cmdline"] or ()), *(process.info["environ"] or {}).values()]
        if process.info["status"] != "zombie" and any(owner[:12] in word for word in words):
            found.append(f"process {process.pid}")
    if not containers:
        return found
    listing = ["docker", "ps", "--all", "--quiet", f"--filter=label={OWNER_LABEL}={owner}"]
    return found + subprocess.check_output(listing, text=True).split()


def text_of(folder):
    """Return all that a folder's files hold."""
    return "\n".join(p.read_text(errors="replace") for p in folder.rglob("*") if p.is_file())
