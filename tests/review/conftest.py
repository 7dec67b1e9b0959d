import json
from dataclasses import dataclass
from pathlib import Path

import pytest

from patchwarden.config.load import overrides
from patchwarden.records.result import Result
from patchwarden.review.flow import review
from patchwarden.runs.context import Options
from tests.support.reviews import Model, branched


@dataclass
class Reviewed:
    result: Result

    def read(self, name):
        assert self.result.run, self.result.findings
        return json.loads(Path(self.result.run, name).read_text())

    @property
    def tasks(self):
        return self.read("plan.json")["tasks"]

    @property
    def skipped(self):
        return {file["file_path"]: file["reason"] for file in self.read("plan.json")["skipped"]}

    @property
    def statuses(self):
        return {task["id"]: task["status"] for task in self.tasks}

    @property
    def payload(self):
        return self.read("outbox/review.json")

    @property
    def places(self):
        return [(c["path"], c["side"], c["line"]) for c in self.payload["comments"]]


@pytest.fixture
def model(monkeypatch):
    return Model().install(monkeypatch)


@pytest.fixture
def branch(tmp_path):
    return lambda after, before=None: branched(tmp_path / "checkout", before, after)


@pytest.fixture
def run(tmp_path):
    def run(checkout, config="", base="main", plan_only=False, name="gpt-4o", **limits):
        (file := tmp_path / "config.toml").write_text(config)
        given = {} if plan_only else overrides(model=f"openai:{name}", **limits)
        options = Options(checkout, file if config else None, overrides=given, commit=base)
        return Reviewed(review(options, "HEAD", plan_only=plan_only))

    return run
