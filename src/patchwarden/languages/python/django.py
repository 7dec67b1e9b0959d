"""Tests written for Django's own runner, which pytest runs once it knows their settings."""

import posixpath
import re

from patchwarden.languages.python.manifests import PythonManifests, table

PLUGIN = "pytest-django"

_VARIABLE = "DJANGO_SETTINGS_MODULE"
_NAMED = re.compile(rf"(?:{_VARIABLE}[\"']?\]?\s*[,=:]|--settings[ =])\s*[\"']?([A-Za-z_][\w.]*)")
_TOLD_TO_PYTEST = re.compile(rf"{_VARIABLE}|--ds\b|settings\.configure|django\.setup", re.I)
# Those that are meant for tests come first.
_LAUNCHERS = ("runtests.py", "run_tests.py", "tox.ini", "Makefile", "manage.py")
_ELSEWHERE = re.compile(r"(examples?|demo|docs?|sample)\w*/")


def variables(manifests: PythonManifests) -> dict[str, str]:
    """Return what a launcher would set, unless the project already tells pytest."""
    project = manifests.project
    near = [p for p in project.files if p.count("/") < 2 and not _ELSEWHERE.match(p)]
    near.sort(key=lambda path: path.count("/"))
    for_pytest = (
        manifests.tool("pytest"),
        table(manifests.tox_ini, "pytest"),
        table(manifests.setup_cfg, "tool:pytest"),
        *(
            project.text(p)
            for p in near
            if p.endswith(("pytest.ini", "pytest.toml", "conftest.py"))
        ),
    )
    if _TOLD_TO_PYTEST.search("\n".join(map(str, for_pytest))):
        return {}
    for path in (p for name in _LAUNCHERS for p in near if posixpath.basename(p) == name):
        folder = posixpath.dirname(path)
        for module in _NAMED.findall(project.text(path)):
            for root in (folder, "", "src"):
                file = posixpath.join(root, *module.split("."))
                if project.files.keys() & {f"{file}.py", f"{file}/__init__.py"}:
                    return {_VARIABLE: module} | ({"PYTHONPATH": root} if root else {})
    return {}
