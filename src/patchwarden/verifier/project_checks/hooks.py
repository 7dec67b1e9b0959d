"""The commands behind a project's pre-commit hooks."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from patchwarden.ci.workflows import items
from patchwarden.languages.linters import Call, Hook, Linting
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.python.manifests import strings
from patchwarden.languages.tables import table

HOOKS_FILE = ".pre-commit-config.yaml"
_STAGES = {"commit", "pre-commit", "push", "pre-push"}
_IN_THE_PROJECT = ("system", "script", "unsupported", "unsupported_script")


def hook_calls(top: ProjectFolder, settings: dict[str, Any], linting: Linting) -> Iterator[Call]:
    """Yield a call for each hook. One that we do not know has its id for a program."""
    for repo in map(table, items(settings.get("repos"))):
        for hook in map(table, items(repo.get("hooks")) if repo.get("repo") != "meta" else ()):
            stages = strings(hook.get("stages"))
            if (stages and not _STAGES & set(stages)) or not (files := _files(settings, hook)):
                continue
            packages = tuple(strings(hook.get("additional_dependencies")))
            call = Call((), "", HOOKS_FILE, packages=packages, hook=files)
            name, arguments = str(hook.get("id")), shlex.join(strings(hook.get("args")))
            linter = next((each for each in linting.linters if name in each.hooks.split()), None)
            if "entry" in hook:
                yield from call.script(f"{hook['entry']} {arguments}", name)
            elif linter:
                arguments = arguments if "args" in hook else " ".join(linter.hook_defaults)
                call = replace(call, version=_version(top, str(repo.get("rev", ""))))
                yield from call.script(f"{linter.command} {arguments}")
            else:
                yield replace(call, words=(shlex.quote(name),))


def _files(settings: dict[str, Any], hook: dict[str, Any]) -> Hook | None:
    def patterns(key: str) -> tuple[re.Pattern[str], ...]:
        return tuple(re.compile(str(each[key])) for each in (settings, hook) if each.get(key))

    try:
        return Hook(
            patterns("files"),
            patterns("exclude"),
            tuple(strings(hook.get("types_or")) or strings(hook.get("types"))),
            passes_files=str(hook.get("pass_filenames")).lower() not in ("false", "no"),
            isolated=hook.get("language") not in _IN_THE_PROJECT,
        )
    except re.error:
        return None


def _version(top: ProjectFolder, revision: str) -> str:
    """A hook's tag is its tool's version. Beside a commit, the tag stands in a comment."""
    frozen = re.search(rf"{re.escape(revision)}['\"]?[ \t]*#[^\d\n]*(\d\S*)", top.text(HOOKS_FILE))
    tag = frozen[1] if frozen and re.fullmatch("[0-9a-f]{40}", revision) else revision
    return tag.removeprefix("v") if re.match(r"v?\d+\.\d", tag) else ""
