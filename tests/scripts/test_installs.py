import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from scripts.tooling import commands, installs, launch, system


@pytest.fixture
def made(monkeypatch, tmp_path):
    """The virtualenvs made from a scratch lock, without the installation itself."""
    folders = []

    def make(folder):
        folder.mkdir()
        folders.append(folder)

    (tmp_path / "dev.txt").write_text("one")
    monkeypatch.setattr(installs, "REQUIREMENTS", tmp_path)
    monkeypatch.setattr(installs, "_make_virtualenv", make)
    monkeypatch.setattr(os, "environ", dict(os.environ))
    return folders


def test_concurrent_starts_make_one_virtualenv(made):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: installs.activate_virtualenv(), range(8)))
    assert len(made) == 1
    assert os.get_exec_path()[0] == str(made[0] / "bin")


def test_a_changed_lock_makes_it_afresh(made, tmp_path):
    installs.activate_virtualenv()
    (made[0] / "stale").touch()
    (tmp_path / "dev.txt").write_text("two")
    installs.activate_virtualenv()
    assert len(made) == 2
    assert not (made[1] / "stale").exists()


def test_a_half_made_one_is_not_trusted(made, monkeypatch):
    def fail(folder):
        folder.mkdir()
        system.run(["sh", "-c", "echo disk full >&2; exit 1"])

    with monkeypatch.context() as patch:
        patch.setattr(installs, "_make_virtualenv", fail)
        with pytest.raises(system.SetupError, match="\n  disk full"):
            installs.activate_virtualenv()
    installs.activate_virtualenv()
    assert len(made) == 1


def test_a_python_without_pip_or_ensurepip_is_told_what_to_install(monkeypatch):
    monkeypatch.setattr(installs, "find_spec", lambda name: None)
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    with pytest.raises(system.SetupError, match=r"apt-get install python3\.\d+-venv"):
        installs.uv("--version")


def test_uv_is_given_the_mirror_that_pip_uses(monkeypatch, tmp_path):
    (tmp_path / "pip.conf").write_text("[global]\nindex-url = https://mirror.invalid/simple\n")
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    for name in ("PIP_INDEX_URL", "UV_INDEX_URL"):
        monkeypatch.delenv(name, raising=False)
    assert installs._pip_settings_for_uv()["UV_INDEX_URL"] == "https://mirror.invalid/simple"


@pytest.mark.parametrize(
    ("arguments", "ending", "engine", "full_stack"),
    [
        (["-k", "a b", "tests/x"], ["-k", "a b", "tests/x"], True, None),
        (["-x", "--quick"], ["-m", "not engine and not slow", "-x"], False, None),
        (["--full-stack"], [], True, "1"),
    ],
)
def test_what_scripts_test_runs(made, monkeypatch, arguments, ending, engine, full_stack):
    def stop(command, *images):
        raise SystemExit((command, bool(images)))

    os.environ.pop("TEST_FULL_STACK", None)
    monkeypatch.chdir(os.curdir)
    monkeypatch.setattr(commands, "activate_workflow_tools", lambda: None)
    monkeypatch.setattr(commands, "provide_browser", lambda: None)
    monkeypatch.setattr(launch, "become", stop)
    monkeypatch.setattr(launch, "with_engine", stop)
    with pytest.raises(SystemExit) as stopped:
        commands.test(arguments)
    assert stopped.value.code == (["pytest", "--numprocesses=auto", *ending], engine)
    assert os.environ.get("TEST_FULL_STACK") == full_stack
