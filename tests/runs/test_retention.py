import os
import time
import uuid

from patchwarden.host.secrets import Secrets
from patchwarden.runs.store import BASELINES, new_run, purge


def aged(path, days):
    os.utime(path, (time.time() - days * 86400,) * 2)
    return path


def run_of(runs, age, retention):
    with new_run(runs, "check", uuid.uuid4().hex, Secrets()) as log:
        if retention:
            log.seal(retention)
    return aged(log.folder, age)


def test_only_what_has_expired_and_is_ours_is_purged(tmp_path):
    runs, baselines = tmp_path / "runs", tmp_path / BASELINES
    expired, young, kept_longer = run_of(runs, 8, 7), run_of(runs, 6, 7), run_of(runs, 50, 90)
    never_cleaned_up = run_of(runs, 50, None)
    (runs / "notes").mkdir()
    baselines.mkdir()
    for name, days in (("old", 8), ("new", 6)):
        (baselines / name).touch()
        aged(baselines / name, days)
    for name, days in (("older", 60), ("latest", 50)):
        (tmp_path / "workers" / name).mkdir(parents=True)
        aged(tmp_path / "workers" / name, days)
    stranger = aged(runs / "notes", 50)
    purge(runs, tmp_path, retention_days=7)
    assert not expired.exists()
    assert set(runs.iterdir()) == {young, kept_longer, never_cleaned_up, stranger}
    assert [path.name for path in baselines.iterdir()] == ["new"]
    assert [path.name for path in (tmp_path / "workers").iterdir()] == ["latest"]
