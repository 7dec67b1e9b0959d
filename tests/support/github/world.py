"""A repository on the fake GitHub, a runner's checkout of it, and events to run the Action on."""

import json
import os
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from patchwarden.action.main import main
from patchwarden.conventions.find import record_conventions
from patchwarden.languages.roles import derive
from patchwarden.project import open_project
from patchwarden.publish.payloads import outbox
from patchwarden.records.incident import Incident
from patchwarden.records.patch import AllowedPatch, Counts, Proof, RedTest, VerifiedPatch
from patchwarden.records.result import RunReport
from patchwarden.records.suite import Environment
from patchwarden.runs.chain import open_run
from patchwarden.runs.context import Conclusion, Options
from patchwarden.runs.lifecycle import start_run
from tests.support.github.published import example
from tests.support.github.state import ACTED, TOKEN, user
from tests.support.repos import commit, git, tree_with

ISSUE = 7
BRANCH = f"patchwarden/issue-{ISSUE}"


@dataclass
class Step:
    """What one run of the Action left for the runner."""

    code: int
    outputs: dict
    summary: str

    @property
    def ending(self):
        return self.outputs["outcome"], self.code

    @property
    def report(self):
        return open_run(Path(self.outputs["run"])).last("story", RunReport)


def read_outputs(text):
    """Read GITHUB_OUTPUT as the runner does."""
    outputs, lines = {}, iter(text.split("\n"))
    for line in filter(None, lines):
        name, sign, rest = re.fullmatch(r"(.*?)(=|<<)(.*)", line).groups()
        outputs[name] = rest if sign == "=" else "\n".join(iter(lines.__next__, rest))
    return outputs


class World:
    def __init__(self, folder, github):
        self.folder, self.github = folder, github
        self.issue = {"number": ISSUE, "title": "The total is wrong", "body": "It is 1, not 2."}
        self.issue["updated_at"] = ACTED
        github.issues[ISSUE] = self.issue
        self.check_out()

    def check_out(self, ref="HEAD"):
        """Make the workspace as actions/checkout does: shallow, and here detached too."""
        self.workspace = self._new_folder()
        git(self.workspace, "init", "--quiet")
        git(self.workspace, "fetch", "--quiet", "--depth=1", f"file://{self.github.folder}", ref)
        git(self.workspace, "checkout", "--quiet", "FETCH_HEAD")

    def push(self, start, files, to=None):
        """Commit as a person, on a branch of the fake, and return the commit."""
        clone = self._new_folder()
        git(clone, "clone", "--quiet", "--branch", start, self.github.folder, ".")
        git(commit(clone, files), "push", "--quiet", "--force", "origin", f"HEAD:{to or start}")
        return git(clone, "rev-parse", "HEAD")

    def event(self, name, action, sender="alice", **fields):
        """Return one of GitHub's example events, made to speak of this repository."""
        payload = example(name, action)
        home = {"full_name": self.github.name, "default_branch": self.github.default_branch}
        for key, value in {"repository": home, "sender": user(sender), **fields}.items():
            payload[key] = payload.get(key, {}) | value if isinstance(value, dict) else value
        return name, payload

    def labelled(self, label="patchwarden", **more):
        return self.event("issues", "labeled", issue=self.issue, label={"name": label}, **more)

    def commented(self, body, pull=None, **more):
        issue = {"number": pull["number"], "pull_request": {}} if pull else {}
        comment = {"id": 55, "body": body, "created_at": ACTED}
        return self.event(
            "issue_comment", "created", issue=self.issue | issue, comment=comment, **more
        )

    def pushed(self, branch="main"):
        return self.event(
            "push",
            None,
            ref=f"refs/heads/{branch}",
            after=self.github.branches[branch],
            deleted=False,
        )

    def dispatched(self, issues, **more):
        ref = f"refs/heads/{self.github.default_branch}"
        return self.event("workflow_dispatch", None, inputs={"issues": issues}, ref=ref, **more)

    def failed_run(self, **changes):
        run = {"conclusion": "failure", "event": "push", "name": "CI"}
        run |= {"head_branch": self.github.default_branch}
        run |= {"head_repository": {"full_name": self.github.name}}
        return self.event("workflow_run", "completed", workflow_run=run | changes)

    def pull_request(self, head, home=None, **more):
        base = {"sha": self.github.branches["main"], "ref": "main"}
        side = {"sha": head, "repo": {"full_name": home or self.github.name}}
        pull = {"base": base, "head": side}
        return self.event("pull_request", "synchronize", number=9, pull_request=pull, **more)

    def variables(self, event, **inputs):
        step = self._new_folder()
        (step / "event.json").write_text(json.dumps(event[1]))
        inputs = {"delivery": "github", "github_token": TOKEN, **inputs}
        return {f"PATCHWARDEN_{name.upper()}": str(value) for name, value in inputs.items()} | {
            "GITHUB_EVENT_NAME": event[0],
            "GITHUB_EVENT_PATH": str(step / "event.json"),
            "GITHUB_OUTPUT": str(step / "output"),
            "GITHUB_STEP_SUMMARY": str(step / "summary"),
            "GITHUB_WORKSPACE": str(self.workspace),
            "GITHUB_REPOSITORY": self.github.name,
            "GITHUB_API_URL": self.github.api_url,
            "GITHUB_RUN_ID": "42",
        }

    def run(self, event, **inputs):
        """Run the Action in this process."""
        variables = self.variables(event, **inputs)
        with mock.patch.dict(os.environ, variables):
            return self.step(main(), variables)

    def step(self, code, variables):
        outputs = read_outputs(Path(variables["GITHUB_OUTPUT"]).read_text())
        return Step(code, outputs, Path(variables["GITHUB_STEP_SUMMARY"]).read_text())

    def claim(self, files, incident=None, summary="", start="HEAD"):
        """Seal a run that says these changes were verified, as any work job could."""

        def flow(run):
            project = open_project(run)
            repository = project.repository
            tree = files(repository) if callable(files) else tree_with(repository, files)
            candidate = derive(repository, project.base, tree, project.settings.layout)
            issue = Incident(title=self.issue["title"], number=ISSUE)
            run.log.append("incident", incident or issue)
            record_conventions(run, project, "fix")
            allowed = AllowedPatch(candidate=candidate)
            verified = VerifiedPatch(
                allowed=allowed, proof=_PROOF, grade="self-tested", findings=()
            )
            return Conclusion("verified", verified=verified, summary=summary)

        options = Options(self.workspace, commit=start, branch=self.github.default_branch)
        result = start_run("run", options, flow, outbox)
        assert result.outcome == "verified", result.findings
        return result

    def deliver(self, result, event=None, subject=f"issue-{ISSUE}", **inputs):
        """Run the delivery job on a run."""
        inputs.setdefault("ticket", json.dumps({"subject": subject, "acted_at": ACTED}))
        if "record_digest" not in inputs:
            inputs["record_digest"] = open_run(Path(result.run)).sealed_head
        event = event or self.labelled()
        return self.run(event, stage="deliver", record=result.run, **inputs)

    def _new_folder(self):
        return Path(tempfile.mkdtemp(dir=self.folder))


_COUNTS = Counts(passed=1, failed=0, skipped=0)
_PROOF = Proof(
    environment=Environment(**dict.fromkeys(Environment.model_fields, "none")),
    red=(RedTest(id="test_total", file="tests/test_total.py", message="assert 1 == 2"),),
    green_runs=3,
    before=_COUNTS,
    after=_COUNTS,
    new_tests=1,
    canaries=True,
)
