"""The installer, the checkout's virtualenv and the workflow tools, each made once in the cache."""

import ast
import os
import shutil
import sys
import tempfile
import tomllib
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from .system import (
    ROOT,
    SetupError,
    apt_install,
    cache,
    can_install,
    conda_create,
    fingerprint,
    locked,
    prepend_to_path,
    run,
    say,
)

REQUIREMENTS = ROOT / "requirements"
WORKFLOW_TOOLS = ("act=0.2.87", "actionlint=1.7.12")


def activate_virtualenv() -> None:
    """Put the locked development set and the checkout, editable, first on PATH."""
    folder = cache() / f"venv-{fingerprint(str(ROOT), sys.version)}"
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lock = (REQUIREMENTS / "dev.txt").read_bytes()
    stamp = fingerprint(lock, project["scripts"], sys.base_prefix)
    _once(folder, stamp, _make_virtualenv)
    os.environ["VIRTUAL_ENV"] = str(folder)
    prepend_to_path(folder / "bin")


def activate_workflow_tools() -> None:
    if not shutil.which("micromamba"):
        say(f"warning: Install micromamba, or put {' and '.join(WORKFLOW_TOOLS)} on PATH.")
        return
    folder = cache() / "tools"
    try:
        _once(folder, fingerprint(WORKFLOW_TOOLS), _make_workflow_tools)
    except SetupError as error:
        say(f"warning: {error}")  # only the tests that need them are lost
    else:
        prepend_to_path(folder / "bin")


def provide_browser() -> None:
    if any(map(shutil.which, ("chromium", "google-chrome"))):
        return
    try:
        if not can_install():
            raise SetupError("Install Chromium, or the report's browser test is skipped.")
        apt_install("chromium", "fonts-dejavu-core")
    except SetupError as error:
        say(f"warning: {error}")


def uv(*arguments: str | Path) -> str:
    """Run the locked uv."""
    folder = cache() / f"uv-{fingerprint((REQUIREMENTS / 'installer.txt').read_bytes())}"
    _once(folder, "installed", _make_installer)
    return run([folder / "bin/uv", *arguments], _pip_settings_for_uv())


def _once(folder: Path, stamp: str, make: Callable[[Path], None]) -> None:
    """Make a folder afresh unless it bears the stamp, which a half-made one never does."""
    marker = folder / ".stamp"
    with locked(folder.name):
        if not (marker.exists() and marker.read_text() == stamp):
            shutil.rmtree(folder, ignore_errors=True)
            make(folder)
            marker.write_text(stamp)


def _make_virtualenv(folder: Path) -> None:
    say(f"Installing the locked Python packages in {folder}.")
    uv("venv", "--no-project", "--python", Path(sys.executable).resolve(), folder)
    install = ("pip", "install", "--python", folder / "bin/python", "--no-deps")
    uv(*install, "--require-hashes", "--compile-bytecode", "-r", "requirements/dev.txt")
    uv(*install, "--no-build-isolation", "--editable", ".")


def _make_workflow_tools(folder: Path) -> None:
    say(f"Installing from conda-forge: {', '.join(WORKFLOW_TOOLS)}.")
    run(conda_create(folder, WORKFLOW_TOOLS))


def _make_installer(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        pip = (_python_with_pip(Path(scratch)), "-m", "pip", "install", "--target", folder)
        run(
            [*pip, "--no-user", "--require-hashes", "-r", REQUIREMENTS / "installer.txt"],
            {"PIP_REQUIRE_VIRTUALENV": "0"},
        )


def _python_with_pip(scratch: Path) -> Path:
    if find_spec("pip"):
        return Path(sys.executable)
    if not find_spec("ensurepip"):
        package = f"python3.{sys.version_info.minor}-venv"
        if not can_install():
            raise SetupError(
                f"{sys.executable} has neither pip nor ensurepip. "
                f"On Debian or Ubuntu: sudo apt-get install {package}"
            )
        apt_install(package)
    run([sys.executable, "-m", "venv", scratch])
    return scratch / "bin/python"


def _pip_settings_for_uv() -> dict[str, str]:
    """uv does not read pip's settings, which is where most people name their mirror and its CA."""
    listed = run([sys.executable, "-m", "pip", "config", "list"]) if find_spec("pip") else ""
    configured = dict(line.split("=", 1) for line in listed.splitlines() if "=" in line)
    settings = {}
    for option, variable in (("index-url", "UV_INDEX_URL"), ("cert", "SSL_CERT_FILE")):
        for section in ("global", "install"):
            if value := configured.get(f"{section}.{option}"):
                settings[variable] = ast.literal_eval(value)
        if value := os.environ.get(f"PIP_{option.upper().replace('-', '_')}"):
            settings[variable] = value
    return {name: value for name, value in settings.items() if name not in os.environ}
