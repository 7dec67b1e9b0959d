"""A scripted reviewer, which objects to every added line that says BUG, and branches to review."""

import json
import re

from patchwarden.records.attempt import Answer
from tests.support.repos import commit, git
from tests.support.scripted_openai import say


def file_of(message):
    return re.search(r"```\n(.*?)\n```", message, re.S)[1]


def answer_to(message):
    findings = [
        {"line": int(line), "quote": text, "severity": level or "high", "message": f"Mend {text}"}
        for line, text, level in re.findall(r"^ *(\d+) \+ (.*BUG(?::(\w+))?.*)$", message, re.M)
    ]
    return json.dumps({"findings": findings})


def over_http(request):
    """A script for `scripted_openai.serve`."""
    return say(answer_to(request["messages"][-1]["content"]))


class Model:
    """Stands in for `Agent.ask`, so that no worker is launched."""

    def __init__(self):
        self.questions = []
        self.reply = answer_to

    def __call__(self, question):
        self.questions.append(question)
        reply = self.reply(question.message)
        return Answer(ending="answered", text=reply) if isinstance(reply, str) else reply

    @property
    def files(self):
        return sorted(file_of(q.message) for q in self.questions if q.role == "reviewer")

    def install(self, monkeypatch):
        monkeypatch.setattr("patchwarden.agent.agent.Agent.ask", self)
        monkeypatch.setenv("OPENAI_API_KEY", "model-key-0123")
        return self


def branched(folder, before, after):
    """Return a checkout of the branch `topic`, which makes these changes to `main`."""
    git(commit(folder, before), "checkout", "--quiet", "-b", "topic")
    return commit(folder, after)
