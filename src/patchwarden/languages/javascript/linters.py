"""JavaScript's linters, formatters and type checker, and the scripts that call them."""

import hashlib
import json
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from urllib.parse import unquote

from patchwarden.languages.javascript.package import MANIFEST, Package, Step, called, steps
from patchwarden.languages.linters import Call, Complaint, Linter, Linting, Tool
from patchwarden.languages.places import TOOLS, in_tree
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.recipe import Recipe

_CODE = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte", ".astro")
_DATA = (".json", ".jsonc", ".css", ".graphql")
_TEXT = (".md", ".mdx", ".yml", ".yaml", ".html", ".scss", ".less")
_CHECKING = re.compile(r"lint|format|fmt|prettier|style|type-?check|(^|:)(types|tsc|check)|^test$")
_ANNOTATION = re.compile(
    r"^::(error|warning) title=([^,]*),file=([^,]*),line=(\d{1,9}).*?::(.*)", re.M
)


def _eslint(output: str) -> Iterator[Complaint]:
    for line in output.splitlines():
        for file in json.loads(line) if line.startswith('[{"') else ():
            for said in file["messages"]:
                # A warning with no rule says that the file is ignored.
                if said["ruleId"] or said["severity"] > 1:
                    level = "warning: " * (said["severity"] < 2)
                    message = f"{level}{said['message']} [{said['ruleId']}]"
                    yield Complaint(file["filePath"], said.get("line"), message)


def _biome(output: str) -> Iterator[Complaint]:
    for level, rule, path, line, message in _ANNOTATION.findall(output):
        text = f"{'warning: ' * (level == 'warning')}{unquote(message)} [{rule}]"
        yield Complaint(unquote(path), None if rule == "format" else int(line), text)


_BIOME = Linter(
    name="biome",
    command="biome check",
    suffixes=(*_CODE, *_DATA),
    check="--no-errors-on-unmatched --max-diagnostics=10000 --reporter=github",
    fix="--no-errors-on-unmatched --write",
    modes="""--write --fix --apply --apply-unsafe --unsafe --reporter --max-diagnostics --changed
        --staged --no-errors-on-unmatched""",
    with_value="--config-path --reporter --max-diagnostics",
    read=_biome,
    hooks="biome-check biome-ci",
    settings="biome.json biome.jsonc",
)
_LINTERS = (
    Linter(
        name="eslint",
        command="eslint",
        suffixes=_CODE,
        check="--format json",
        fix="--fix",
        modes="--fix --fix-dry-run --format -f --output-file -o --cache --color",
        with_value="""--config -c --ignore-path --ignore-pattern --format -f --output-file -o
            --rulesdir --cache-location --resolve-plugins-relative-to""",
        read=_eslint,
        hooks="eslint",
        settings="eslint.config.* .eslintrc*",
    ),
    _BIOME,
    replace(_BIOME, name="biome-lint", command="biome lint", hooks="biome-lint", settings=""),
    replace(_BIOME, name="biome-format", command="biome format", hooks="biome-format", settings=""),
    Linter(
        name="prettier",
        command="prettier",
        suffixes=(*_CODE, *_DATA, *_TEXT),
        check="--list-different",
        fix="--write",
        modes="--check -c --write -w --list-different -l --cache --log-level --loglevel",
        with_value="--config --ignore-path --plugin --log-level --loglevel --cache-location",
        read=None,
        hooks="prettier",
        settings='.prettierrc* prettier.config.* package.json:"prettier":',
    ),
    Linter(
        name="tsc",
        command="tsc",
        suffixes=_CODE,
        check="--pretty false",
        modes="--pretty",
        codes=(1, 2),
        whole=True,
        unresolved="TS(2307|7016)",
        settings="tsconfig.json",
        always=True,
    ),
)


def _unfold(project: ProjectFolder, call: Call) -> Sequence[Call] | None:
    if call.words[:2] == ("biome", "ci"):
        return [replace(call, words=("biome", "check", *call.words[2:]))]
    if call.program == "tsc" and {"-w", "--watch", "--init", "--clean"} & set(call.arguments):
        return []
    if call.program not in ("npm", "pnpm", "yarn", "npx", "node"):
        return None
    package = Package(project)
    words = ("npm", "test") if call.words[1:] == ("t",) else call.words
    found = [each for step in called(package, words) for each in _across(package, step)]
    calls = [_call_of(call, step) for step in found]
    return None if [each.words for each in calls] == [call.words] else calls


def _across(package: Package, step: Step) -> list[Step]:
    """Unfold `pnpm -r lint` and the like into the script of each workspace."""
    if not step.spans_workspaces:
        return [step]
    return [
        replace(each, scripts=(*step.scripts, *each.scripts)).within(member.folder_from(package))
        for member in package.members
        for word in step.words[1:]
        for each in steps(member, word)
        if not each.spans_workspaces
    ]


def _call_of(caller: Call, step: Step) -> Call:
    name, version = re.subn(r"(?<=\w)@.*", "", step.program)[0], step.program.partition("@")[2]
    words, tasks = (name, *step.words[1:]), (*caller.tasks, *step.scripts)
    known = name in {linter.command.split()[0] for linter in _LINTERS}
    call = replace(caller, words=words if known else step.words, tasks=tasks, version=version)
    return call.at(step.folder)


def _tasks(project: ProjectFolder) -> Iterator[Call]:
    names = filter(_CHECKING.search, Package(project).scripts)
    # Of `lint` and `lint:fix`, the first says better what must hold.
    for name in sorted(names, key=lambda name: ("fix" in name or "write" in name, name)):
        yield Call(("npm", "run", shlex.quote(name)), project.root, project.from_top(MANIFEST))


def _tool(project: ProjectFolder, recipe: Recipe, linter: Linter, call: Call) -> Tool:
    program = linter.command.split()[0]
    name = {"biome": "@biomejs/biome", "tsc": "typescript"}.get(program, program)
    isolated = bool(call.hook and call.hook.isolated)
    if not isolated and not call.version:
        return Tool(path=in_tree(project.from_top("node_modules/.bin")))
    named = any(each.startswith(f"{name}@") for each in call.packages)
    packages = [*[f"{name}@{call.version or 'latest'}"] * (not named), *call.packages * isolated]
    folder = f"{TOOLS}/checks/{hashlib.sha256(repr(packages).encode()).hexdigest()[:12]}"
    # Away from the project, whose settings may forbid npm.
    install = f"cd / && npm install --global --prefix {folder} -- {shlex.join(packages)}"
    return Tool((install,), f"{folder}/bin")


LINTING = Linting(_LINTERS, _tool, _unfold, _tasks)
