"""Running `cargo test` on each target by itself, so that a broken one hides no other."""

import hmac
import secrets
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby

from patchwarden.errors import PreparationError
from patchwarden.languages.places import EXCHANGE, KEPT, REPORT, TREE, in_tree
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.recipe import Recipe
from patchwarden.languages.rust.arguments import Arguments
from patchwarden.languages.rust.detect import all_features_mark, script_text, spec_of, vendored
from patchwarden.languages.rust.plan import Plan, Step, plan_for
from patchwarden.languages.rust.report import read
from patchwarden.languages.suite import Canaries, EditScript, SuiteCommand
from patchwarden.records.suite import LoadFailure, Selection, SuiteRun

_SCRIPT = f"{EXCHANGE}/cargo.sh"
_SECRET = secrets.token_bytes(16)
# They draw no lint, need no `std`, and do not panic, which a project's own hook might not survive.
_CANARIES = """

#[cfg(test)]
mod canary{number} {{
    #[test]
    fn {passing}() {{}}

    #[test]
    fn {failing}() -> {result}Result<(), u8> {{
        {error}Err(1)
    }}
}}
"""
_WRITE_SNAPSHOTS = "INSTA_UPDATE=always UPDATE_EXPECT=1 SNAPSHOTS=overwrite TRYBUILD=overwrite"


def suite_command(recipe: Recipe, project: ProjectFolder, selection: Selection) -> SuiteCommand:
    """Run the targets that hold the selection, each with canaries in its own process."""
    try:
        plan = plan_for(recipe, project, selection)
    except PreparationError as error:
        failure = LoadFailure(file=project.from_top("Cargo.toml"), message=error.message)
        unloaded = SuiteRun(ending="finished", load_failures=(failure,))
        return SuiteCommand(command=f": >{REPORT}", read=lambda *_: unloaded)
    # The same for all runs of one tree, so that a container compiles it only once.
    digest = hmac.new(_SECRET, project.tree.encode(), "sha256").hexdigest()
    passing, failing = f"t{digest[:12]}", f"t{digest[12:24]}"
    canaries: Canaries = {passing: "passed", failing: "failed"} if selection.canaries else {}
    plants = list(_plants(plan, passing, failing)) if selection.canaries or selection.ids else []
    script = _script(recipe, project, plan, plants, list(canaries))
    return SuiteCommand(
        command=f"sh {_SCRIPT}", files={_SCRIPT: script}, read=partial(read, plan, canaries)
    )


def snapshot_script(recipe: Recipe, project: ProjectFolder, selection: Selection) -> EditScript:
    """Run the selected tests with the variables that the usual snapshot libraries obey."""
    plan = plan_for(recipe, project, selection)
    plan = replace(plan, steps=[step for step in plan.steps if step.target.kind != "doc"])
    script = _script(recipe, project, plan, [], [])
    return EditScript(f"{_WRITE_SNAPSHOTS} sh {_SCRIPT}", {_SCRIPT: script})


def _roots(plan: Plan) -> dict[str, int]:
    """Number the files that get canaries, since one of them may include another."""
    roots = {s.target.root for s in plan.every if s.target.harness and s.target.kind != "doc"}
    return {root: number for number, root in enumerate(sorted(roots))}


def _plants(plan: Plan, passing: str, failing: str) -> Iterator[str]:
    for root, number in _roots(plan).items():
        sources = plan.every[0].sources
        path = "" if sources.facts(root).has_prelude else "::core::result::"
        names = {"passing": passing, "failing": failing, "number": number}
        text = _CANARIES.format(result=path, error=path and f"{path}Result::", **names)
        if root in sources.top.files:
            yield f"printf %s {shlex.quote(text)} >>{shlex.quote(in_tree(root))}"


def _script(
    recipe: Recipe, project: ProjectFolder, plan: Plan, plants: list[str], nonces: Sequence[str]
) -> bytes:
    arguments, roots = Arguments.of(recipe.args), _roots(plan)
    places = {"exchange": EXCHANGE, "report": REPORT, "kept": KEPT, "tree": TREE}
    places["workspace"] = in_tree(plan.workspace)
    flags = shlex.join(["--message-format=short", *arguments.cargo])
    changed = project.repository.differences(project.base.tree, project.tree)
    vendors = vendored(project.repository.files(project.base.tree))
    cache = "cold" if any(path.startswith(vendors) for path in changed) else "warm"
    lines = [
        *(f"{name}={shlex.quote(value)}" for name, value in places.items()),
        f'cargo_test() {{ cargo test -p "$package" $features {flags} "$@"; }}',
        script_text("run.sh"),
        *plants,
        f"begin {project.tree}-{len(plants)} {cache}",
    ]
    for _, group in groupby(enumerate(plan.steps), lambda pair: pair[1].package.folder):
        steps = dict(group)
        package = steps[min(steps)].package
        # With no target named, Cargo also builds the examples, as it does in CI.
        named = () if plan.is_whole and not arguments.targets else steps.values()
        options = [word for s in named if s.target.kind != "doc" for word in s.target.options]
        words = ["build", f"-{min(steps) + 1}", spec_of(package), all_features_mark(package)]
        lines.append(shlex.join([*words, *(options or ["--lib"] * bool(named))]))
        for index, step in steps.items():
            number = roots.get(step.target.root) if step.target.kind != "doc" else None
            canaries = [f"canary{number}::{nonce}" for nonce in nonces if number is not None]
            harness = _for_harness(step, arguments, canaries)
            lines.append(shlex.join(["run", str(index), *step.target.options, "--", *harness]))
    return "\n".join([*lines, "end\n"]).encode(errors="surrogateescape")


def _for_harness(step: Step, arguments: Arguments, canaries: list[str]) -> list[str]:
    """The whole suite gets no argument of ours, since its tests can see them."""
    if not step.target.harness:
        return []
    filters = step.filters or arguments.filters
    exact = ["--exact"] * (step.exact and "--exact" not in arguments.harness)
    return [*arguments.harness, *exact, *filters, *(canaries if filters else ())]
