"""Folders that are full, or that may not be written to."""

import errno
import tempfile
from pathlib import Path

import pytest

from patchwarden.admin.preflight import preflight
from patchwarden.host.secrets import Secrets
from patchwarden.runs.chain import open_run
from patchwarden.runs.context import Conclusion, Options
from patchwarden.runs.lifecycle import start_run
from patchwarden.runs.store import is_due, resume_run


def full(*_, **__):
    raise OSError(errno.ENOSPC, "No space left on device")


def fill_up_at(monkeypatch, part):
    usual = Path.replace
    monkeypatch.setattr(Path, "replace", lambda a, b: full() if part in b.name else usual(a, b))


def test_with_a_full_cache_the_run_goes_on(ledger, cache, monkeypatch):
    def flow(run):
        assert run.scope.cache.is_relative_to(run.scope.scratch)
        return Conclusion("done")

    monkeypatch.setattr(tempfile, "TemporaryFile", full)
    result = start_run("check", Options(ledger), flow)
    assert (result.outcome, [f.rule for f in result.findings]) == ("done", ["cache-full"])


def test_a_stamp_that_cannot_be_written_stops_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "touch", full)
    assert is_due(tmp_path, "chore")


@pytest.mark.parametrize("part", ["comment.json", "-story-", "result.json", "-seal-", "HEAD"])
def test_a_run_whose_disk_fills_up_leaves_no_payload(ledger, tmp_path, monkeypatch, part):
    fill_up_at(monkeypatch, part)
    files = {"outbox/pull-request.json": b"{}", "outbox/comment.json": b"{}"}
    result = start_run(
        "check", Options(ledger), lambda run: Conclusion("done"), lambda report: files
    )
    (finding,) = result.findings
    assert (result.outcome, "--runs" in finding.remedy) == ("error", True)
    assert str(tmp_path / "runs") in finding.message
    left = [path.name for path in (tmp_path / "runs").rglob("*") if path.is_file()]
    assert [name for name in left if not name.startswith("000")] == []


def test_a_full_disk_does_not_break_a_sealed_run(ledger, monkeypatch):
    folder = Path(start_run("check", Options(ledger), lambda run: Conclusion("done")).run)
    fill_up_at(monkeypatch, "HEAD")
    with resume_run(folder, Secrets()) as log, pytest.raises(OSError, match="HEAD"):
        log.intend("remote", "a comment")
    assert open_run(folder).links[-1].kind == "seal"


def test_a_home_that_cannot_be_written_to_is_named(ledger, tmp_path, monkeypatch):
    # A file in its place stops root too.
    (tmp_path / "home").touch()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none")
    monkeypatch.delenv("PATCHWARDEN_CACHE")
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    ran = start_run("check", Options(ledger), lambda run: Conclusion("done"))
    for result in (preflight(Options(ledger)), ran):
        assert "PATCHWARDEN_CACHE" in result.findings[0].remedy


@pytest.mark.engine
def test_preflight_starts_a_container(ledger, tmp_path):
    assert "container" in preflight(Options(ledger)).details["passed"]
    (tmp_path / "c.toml").write_text("[limits]\nprocesses = 1\n")
    assert preflight(Options(ledger, tmp_path / "c.toml")).exit_code >= 2
