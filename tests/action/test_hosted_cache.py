"""Who saves and who restores. under_act.py carries real images through the real workflow."""

import json
import time
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
import yaml

from patchwarden.action import hosted_cache
from patchwarden.action.cache_keys import restore_keys
from patchwarden.action.events import read_event
from patchwarden.action.inputs import read_inputs
from patchwarden.errors import EngineError
from patchwarden.host.deadline import Deadline
from patchwarden.host.files import cache_folder
from patchwarden.records.result import Result
from patchwarden.sandbox.engine import Engine
from patchwarden.sandbox.transfer import load_images
from tests.support.repos import ROOT


def keys(world, event, environ=None, **inputs):
    given = read_inputs(world.variables(event, **inputs) | (environ or {}))
    return restore_keys(read_event(given), given)


def test_only_warming_saves():
    steps = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]
    saving = [
        step for step in steps if "/cache" in step.get("uses", "").replace("/cache/restore", "")
    ]
    assert [step["if"].split(" && ")[0] for step in saving] == ["inputs.stage == 'warm'"] * 2
    jobs = yaml.safe_load((ROOT / ".github/workflows/patchwarden.yml").read_text())["jobs"]
    stages = [step["with"].get("stage") for step in jobs["warm"]["steps"]]
    assert (stages, jobs["warm"]["permissions"]) == ([None, None, "warm"], {"contents": "read"})
    assert [name for name, job in jobs.items() if "'warm'" in str(job["steps"])] == ["warm"]
    assert "actions/cache" not in str(jobs)


def test_work_restores_where_tests_run_on_a_hosted_runner(world):
    label, own = world.labelled(), {"RUNNER_ENVIRONMENT": "self-hosted"}
    assert keys(world, label, stage="work").keys() == {"images", "baselines", "commit"}
    assert keys(world, label, own, use_cache="true") == keys(world, label)
    assert keys(world, label, config="other.toml")["images"] != keys(world, label)["images"]
    assert not keys(world, label, own) and not keys(world, label, use_cache="false")
    assert not keys(world, label, stage="gate") and not keys(world, label, stage="deliver")
    assert not keys(world, world.commented("/patchwarden diagnose"))


def test_what_a_patchs_own_ci_could_have_cached_is_not_restored(world):
    def pull(branch, kind):
        name, payload = world.pull_request("1" * 40)
        payload["pull_request"]["head"]["ref"] = branch
        payload["pull_request"]["user"] = {"type": kind}
        return keys(world, (name, payload))

    assert pull("topic", "User")["commit"] == world.github.branches["main"]
    assert not pull("patchwarden/issue-7", "User") and not pull("bump", "Bot")
    assert not pull("our-prefix/issue-7", "User")
    name, payload = world.dispatched("7")
    assert not keys(world, (name, payload | {"ref": "refs/heads/patchwarden/issue-7"}))


@pytest.fixture
def warming(world, tmp_path, monkeypatch):
    """Warming with a stand-in for the engine, which also holds an image of some patch's."""
    ids = {"base:1": "sha256:1", "prepared:a": "sha256:2", "prepared:patch": "sha256:3"}
    engine = Engine(Mock(inspect_image=lambda name: {"Id": ids[name]}))
    folder, saved = tmp_path / "patchwarden-cache", []

    def prepare(options):
        engine.image("base:1"), engine.image("prepared:a")
        (cache_folder() / "baselines").mkdir(parents=True)
        (cache_folder() / "baselines/fresh.json").touch()
        return Mock(Result, exit_code=0)

    def save(engine, names, tar, deadline):
        saved.append(names)
        tar.touch()

    def run(event=None, environ=None, **inputs):
        runner = {"RUNNER_TEMP": str(tmp_path), "GITHUB_SHA": world.github.branches["main"]}
        for name, value in (runner | (environ or {})).items():
            monkeypatch.setenv(name, value)
        return world.run(event or world.pushed(), stage="warm", **inputs)

    monkeypatch.setattr(Engine, "connect", lambda: engine)
    monkeypatch.setattr(hosted_cache, "prepare", prepare)
    monkeypatch.setattr(hosted_cache, "save_images", save)
    monkeypatch.setattr(hosted_cache, "forwarded", lambda _: Mock(credentials=()))
    return SimpleNamespace(run=run, folder=folder, saved=saved, engine=engine)


def test_only_what_warming_used_is_saved(warming):
    (warming.folder / "baselines").mkdir(parents=True)
    (warming.folder / "baselines/of-a-patch.json").touch()
    warming.engine.image("prepared:patch")
    step = warming.run()
    assert {"save-images", "save-baselines"} <= step.outputs.keys()
    assert warming.saved == [["base:1", "prepared:a"]]
    assert [path.name for path in (warming.folder / "baselines").iterdir()] == ["fresh.json"]


def test_only_the_default_branch_is_warmed(world, warming):
    name, push = world.pushed()
    steps = [
        warming.run((name, push | {"ref": "refs/heads/patchwarden/issue-7"})),
        warming.run((name, push | {"ref": "refs/tags/main"})),
        warming.run(world.pull_request("1" * 40)),
        warming.run(world.dispatched("7")),
        warming.run(environ={"GITHUB_SHA": "1" * 40}),
    ]
    assert {(step.code, step.outputs["outcome"]) for step in steps} == {(0, "skipped")}
    assert not warming.folder.exists()
    assert warming.run(("schedule", {"schedule": "17 4 * * *"})).outputs["outcome"] == "done"


@pytest.mark.parametrize(("days", "again"), [(1, False), (8, True)])
def test_the_same_images_are_saved_again_only_after_a_week(warming, days, again):
    warming.run()
    index = warming.folder / "images/index.json"
    aged = json.loads(index.read_text()) | {"made": time.time() - days * 86400}
    index.write_text(json.dumps(aged))
    outputs = warming.run().outputs
    assert ("save-images" in outputs, "save-baselines" in outputs) == (again, True)


def test_private_packages_are_cached_only_if_asked(warming, monkeypatch):
    monkeypatch.setattr(hosted_cache, "forwarded", lambda _: Mock(credentials=("secret",)))
    assert "use-cache: true" in warming.run().summary and not warming.saved
    assert "save-images" in warming.run(use_cache="true").outputs


def test_a_broken_cache_or_engine_fails_no_job(warming, monkeypatch):
    warming.run()
    (warming.folder / "images/index.json").write_text("{")
    assert "save-images" in warming.run().outputs
    monkeypatch.setattr(hosted_cache, "prepare", Mock(side_effect=EngineError("It is gone.")))
    step = warming.run()
    assert (step.code, "It is gone." in step.summary) == (0, True)
    assert not [name for name in step.outputs if name.startswith("save-")]


@pytest.mark.engine
def test_the_engine_s_refusal_of_a_broken_archive_is_noticed(tmp_path):
    (tmp_path / "images.tar").write_bytes(b"cut short" * 99)
    with pytest.raises(EngineError, match="load images"):
        load_images(Engine.connect(), tmp_path / "images.tar", Deadline(60))
