"""An agent on a scratch repository, with all that it reports kept for a test to look at."""

import json
import uuid

import psutil

from patchwarden.agent.agent import Agent
from patchwarden.config.settings import Settings
from patchwarden.fixing.brief import AgentTask, write_brief
from patchwarden.host.deadline import Deadline
from patchwarden.host.process import OWNER_VARIABLE
from patchwarden.host.repository import Repository
from patchwarden.host.scope import Scope
from patchwarden.host.secrets import Secrets
from patchwarden.records.incident import Incident
from tests.support.repos import base_of, commit
from tests.support.tools import require

WORKERS = ("python", "typescript")
SECRET = "a-Secret-value-0123"


def tool(name, /, **args):
    """A turn of a script."""
    return {"tool": name, "args": args}


def task_for(repository, hidden=(), **fields):
    usual = {"role": "fixer", "number": 1, "incident": Incident(title="It is wrong")}
    base = base_of(repository, hidden)
    return AgentTask(**{**usual, **fields}, base=base, test_command="pytest")


class Harness:
    def __init__(self, folder, cache, worker="python", files=None):
        if worker == "typescript":
            require("npm")
        self.folder, self.worker, self.calls, self.intents = folder, worker, [], []
        for name in ("scratch", "git"):
            (folder / name).mkdir(exist_ok=True)
        self.scope = Scope(
            owner=uuid.uuid4().hex,
            scratch=folder / "scratch",
            cache=cache,
            deadline=Deadline(600),
            secrets=Secrets([SECRET]),
            intend=lambda kind, name: self.intents.append((kind, name)),
            report=print,
        )
        checkout = commit(folder / "checkout", files or {"app.py": "answer = 41\n"})
        self.repository = Repository(checkout, folder / "git")
        self.on_call = lambda call: None

    def agent(self, limits=None, evidence=(), **agent):
        self.settings = Settings(agent={"worker": self.worker, **agent}, limits=limits or {})
        return Agent(self.scope, self.repository, self.settings, self._keep, evidence)

    def scripted(self, limits=None, **roles):
        """Return an agent in which each role plays these turns."""
        script = self.folder / "script.json"
        script.write_text(json.dumps({role: [turns] for role, turns in roles.items()}))
        return self.agent(limits, model=f"scripted:{script}")

    def brief(self, **fields):
        return write_brief(task_for(self.repository, **fields), self.repository, self.settings)

    def changed(self, proposal):
        """Return the new content of each file that a proposal changes."""
        paths = self.repository.differences(base_of(self.repository).tree, proposal.tree)
        return {path: self.repository.read(proposal.tree, path) for path in paths}

    def processes(self):
        return [
            process
            for process in psutil.process_iter(["environ"])
            if (process.info["environ"] or {}).get(OWNER_VARIABLE) == self.scope.owner
        ]

    def leftovers(self):
        return [*self.processes(), *self.scope.scratch.iterdir()]

    def _keep(self, label, call):
        self.calls.append((label, call))
        self.on_call(call)
