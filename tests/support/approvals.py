"""A model that needs no worker process, and records for approvals and capabilities."""

import json
from datetime import UTC, datetime

from patchwarden.agent.agent import Agent
from patchwarden.capabilities.promote import promotion_of
from patchwarden.capabilities.registry import Registry
from patchwarden.fixing.brief import write_brief
from patchwarden.host.repository import FILE, Entry
from patchwarden.records.approval import Decision
from patchwarden.records.attempt import AgentResult, Answer, ToolCall
from patchwarden.records.base import canonical, digest
from patchwarden.records.capability import Capability
from patchwarden.records.registry import GateReport, Revocation, entry_path
from tests.support.diagnoses import claim
from tests.support.repos import ROOT
from tests.support.scripts import RIGHT, fixing, scripted

EXAMPLES = ROOT / "examples/capabilities"
CONFIG = ".github/patchwarden.toml"
NO_EXAMINER = "[proof]\nexaminer = false\n"
REQUIRED = f"{NO_EXAMINER}[approval]\nrequired = true\n"
THEN = datetime(2026, 1, 1, tzinfo=UTC)

STAMP = """\
import pathlib, sys
text = f"{sys.argv[1]} has {len(pathlib.Path(sys.argv[1]).read_text().splitlines())} lines\\n"
if "--check" in sys.argv:
    sys.exit(pathlib.Path("docs/size.md").read_text() != text)
pathlib.Path("docs").mkdir(exist_ok=True)
pathlib.Path("docs/size.md").write_text(text)
"""
"""The ledger's tools/stamp.py, which `capability` runs."""


class StandIn:
    """Answers for every worker of a run, in this process. The last of a list is used again."""

    def __init__(self, monkeypatch, folder):
        self.name = scripted(folder)
        self.answers = {"diagnoser": [claim()]}
        self.reads = ["ledger/money.py"]
        self.edits = [fixing(RIGHT)]
        self.words = ["Done."]
        self.meanwhile = lambda: None
        self.questions, self.tasks = [], []
        monkeypatch.setattr(Agent, "ask", lambda agent, question: self._ask(question))
        monkeypatch.setattr(Agent, "edit", lambda agent, brief, _=None: self._edit(agent, brief))
        monkeypatch.setattr("patchwarden.fixing.attempts.write_brief", self._brief)

    def plans(self, **action):
        self.answers["diagnoser"] = [claim(action=claim()["action"] | action)]

    def _ask(self, question):
        self.questions.append(question)
        header = "@@ lines 1-999 of 999 @@"
        calls = [
            ToolCall(name="read_file", arguments={"file_path": p}, result=header)
            for p in self.reads
        ]
        text = json.dumps(_nth(self.answers[question.role], question.number))
        return Answer(ending="answered", text=text, calls=calls)

    def _brief(self, task, *rest):
        self.tasks.append(task)
        return write_brief(task, *rest)

    def _edit(self, agent, brief):
        self.meanwhile()
        files = _nth(self.edits, brief.number)
        tree = edited(agent._repository, brief.tree, files) if files else None
        words = _nth(self.words, brief.number)
        return AgentResult(ending="answered", summary=words, tree=tree, tried_to_edit=bool(files))


def edited(repository, tree, files):
    edits = {path: Entry(FILE, repository.store(text.encode())) for path, text in files.items()}
    return repository.edit(tree, edits)


def _nth(items, number):
    return items[min(number, len(items)) - 1]


def decision(name, verdict="approve", by="alice", at=None):
    at = at or datetime.now(UTC)
    return Decision(format=1, digest=name, verdict=verdict, by=by, via="command", at=at)


def record(**changes):
    command = ["python", "tools/stamp.py", "{target}"]
    usual = json.loads((EXAMPLES / "regenerate.json").read_text()) | {
        "id": "stamp",
        "command": command,
        "allowed_targets": ["/ledger/"],
        "prerequisites": [{"path": "tools/stamp.py", "contains": "--check"}],
        "causal_paths": ["/ledger/"],
        "max_blast_radius": {"paths": ["/docs/"], "files": 1, "lines": 2},
        "verification_steps": [[*command, "--check"]],
    }
    return usual | changes


def capability(**changes):
    return Capability.model_validate(record(**changes))


def promotion(after=None, **changes):
    made = capability(**changes)
    name = digest(made)
    gate = GateReport(digest=name, commit="c", cases_digest="d", passed=2, failed=0, at=THEN)
    registry = Registry({made.id: after} if after else {})
    return promotion_of(made, decision(name, at=THEN), gate, registry)


def revoked(entry):
    revocation = Revocation(by="root", at=THEN, reason="It is wrong.")
    return entry.model_copy(update={"revocation": revocation})


def registered(entry):
    """Return the files that put an entry into the ledger's registry."""
    return {entry_path(entry.capability.id): canonical(entry), "tools/stamp.py": STAMP}


def call_of(entry, **changes):
    named = {"id": entry.capability.id, "version": entry.version, "digest": entry.digest}
    return named | {"target": "ledger/money.py"} | changes


def altered(data):
    """Yield a proposal's data with each value in turn changed to another valid one."""
    for key, value in data.items() if isinstance(data, dict) else enumerate(data):
        if isinstance(value, dict | list):
            others = list(altered(value))
            if isinstance(value, list) and value:
                others.append(("", [*value, value[0]]))
        else:
            others = [] if key == "format" or value is None else [("", _other(key, value))]
        for where, other in others:
            copy = data.copy()
            copy[key] = other
            yield f".{key}{where}", copy


def _other(key, value):
    if key == "kind":
        return "docs"
    if key in ("expires_at", "as_of"):
        return "2099" + value[4:]
    return value[:-1] + ("1" if value[-1] == "0" else "0") if isinstance(value, str) else value + 1


def rules(result, severity="error"):
    return [finding.rule for finding in result.findings if finding.severity == severity]
