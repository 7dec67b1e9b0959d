import json
import shutil
import stat
import uuid

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from patchwarden.errors import BrokenRecord, InvalidInput
from patchwarden.host.secrets import Secrets
from patchwarden.runs.chain import open_run
from patchwarden.runs.store import RunInUse, find_run, new_run, resume_run

SECRET = "value-of-a-secret-42"


def write_run(runs, sealed=True):
    with new_run(runs, "check", uuid.uuid4().hex, Secrets([SECRET])) as log:
        log.intend("container", "one")
        log.append("story", {"words": [f"a {SECRET} b"]}, {"outbox/comment.json": b"{}"})
        if sealed:
            log.seal(30)
    return log


@pytest.fixture
def run(tmp_path):
    return write_run(tmp_path / "runs").folder


def files_of(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


def test_a_sealed_run_verifies_anywhere(run, tmp_path):
    moved = shutil.copytree(run, tmp_path / "downloaded")
    assert open_run(moved).head == open_run(run).sealed_head


def test_only_its_owner_can_read_it(run):
    assert {stat.S_IMODE(p.stat().st_mode) & 0o077 for p in (run, *run.rglob("*"))} == {0}


def test_secrets_are_redacted(run):
    assert open_run(run).links[2].data == {"words": ["a [redacted] b"]}


@settings(
    derandomize=True, suppress_health_check=[HealthCheck.function_scoped_fixture], deadline=None
)
@given(which=st.integers(0, 99), where=st.integers(0, 9999), flip=st.integers(1, 255))
def test_any_changed_byte_is_noticed(run, which, where, flip):
    files = files_of(run)
    path = files[which % len(files)]
    original = path.read_bytes()
    changed = bytearray(original)
    changed[where % len(changed)] ^= flip
    path.write_bytes(changed)
    try:
        with pytest.raises(BrokenRecord):
            open_run(run)
    finally:
        path.write_bytes(original)


def test_any_missing_file_is_noticed(run, tmp_path):
    with resume_run(run, Secrets()) as log:
        log.append("cleanup", {})
    for path in files_of(run):
        path.rename(tmp_path / "aside")
        with pytest.raises(BrokenRecord):
            open_run(run)
        (tmp_path / "aside").rename(path)


@pytest.mark.parametrize("name", ["x", ".hidden", "outbox/x.json", "records/x.json", "records/x"])
def test_any_added_file_is_noticed(run, name):
    (run / name).write_text("{}")
    with pytest.raises(BrokenRecord, match=r"added|not a record"):
        open_run(run)


def test_an_added_folder_is_noticed(run):
    (run / "extra").mkdir()
    with pytest.raises(BrokenRecord, match="extra"):
        open_run(run)


def test_a_link_to_the_same_bytes_is_not_the_file(run, tmp_path):
    (run / "outbox/comment.json").rename(tmp_path / "elsewhere")
    (run / "outbox/comment.json").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(BrokenRecord):
        open_run(run)


def test_a_run_that_was_cut_off_does_not_verify(tmp_path):
    with pytest.raises(BrokenRecord, match="no seal"):
        open_run(write_run(tmp_path, sealed=False).folder)


def test_a_successor_names_the_sealed_head(run):
    sealed = open_run(run).head
    with resume_run(run, Secrets()) as log:
        log.append("delivery", {})
    after = open_run(run)
    assert after.sealed_head == after.links[-1].sealed == sealed != after.head
    assert json.loads(files_of(run / "records")[-1].read_text())["previous"] == sealed


def test_a_running_run_cannot_be_resumed(tmp_path):
    with (
        new_run(tmp_path, "run", uuid.uuid4().hex, Secrets()) as log,
        pytest.raises(RunInUse),
        resume_run(log.folder, Secrets()),
    ):
        pass


def test_runs_are_found_by_name_or_as_the_latest(tmp_path):
    with pytest.raises(InvalidInput, match="no run"):
        find_run(None, tmp_path)
    first, second = write_run(tmp_path).folder, write_run(tmp_path).folder
    (tmp_path / "zzz-not-a-run").mkdir()
    assert find_run(None, tmp_path) == second
    assert find_run(first.relative_to(tmp_path), tmp_path) == first
