import uuid

import pytest

from patchwarden.admin.cleanup import cleanup
from patchwarden.host.files import scratch_folder
from patchwarden.host.secrets import Secrets
from patchwarden.runs.chain import open_run
from patchwarden.runs.store import new_run


@pytest.fixture
def owner():
    return uuid.uuid4().hex


@pytest.fixture
def scratch(tmp_path, owner):
    folder = tmp_path / scratch_folder(owner).name
    (folder / "workspace").mkdir(parents=True)
    return folder


def test_a_crashed_runs_scratch_is_removed_but_not_a_running_ones(tmp_path, owner, scratch):
    with new_run(tmp_path / "runs", "run", owner, Secrets()) as log:
        log.intend("folder", str(scratch))
        assert cleanup([log.folder]).details == {"removed": []}
        assert scratch.exists()
    assert cleanup([log.folder]).details == {"removed": [str(scratch)]}
    assert not scratch.exists()


def test_a_sealed_run_still_verifies_after_cleanup(tmp_path, owner):
    with new_run(tmp_path, "run", owner, Secrets()) as log:
        log.seal(30)
    assert cleanup([log.folder]).outcome == "done"
    assert open_run(log.folder).links[-1].kind == "cleanup"


def test_an_edited_intent_is_refused(tmp_path, owner, scratch):
    with new_run(tmp_path / "runs", "run", owner, Secrets()) as log:
        log.intend("folder", str(tmp_path / "gone" / scratch.name))
    (intent,) = log.folder.glob("records/*-intent-*")
    intent.write_text(intent.read_text().replace("/gone", ""))
    assert cleanup([log.folder]).outcome == "rejected"
    assert scratch.exists()


@pytest.mark.parametrize("kind", ["folder", "container", "process"])
def test_a_well_formed_intent_for_anothers_property_is_refused(tmp_path, scratch, kind):
    with new_run(tmp_path / "runs", "run", uuid.uuid4().hex, Secrets()) as log:
        log.intend(kind, str(scratch))
    assert cleanup([log.folder]).outcome == "rejected"
    assert scratch.exists()


def test_a_link_in_place_of_the_scratch_is_not_followed(tmp_path, owner):
    (tmp_path / "precious").mkdir()
    (tmp_path / "precious/file").touch()
    link = tmp_path / scratch_folder(owner).name
    link.symlink_to(tmp_path / "precious")
    with new_run(tmp_path / "runs", "run", owner, Secrets()) as log:
        log.intend("folder", str(link))
    cleanup([log.folder])
    assert (tmp_path / "precious/file").exists()
