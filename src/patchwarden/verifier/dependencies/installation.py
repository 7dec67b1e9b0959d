"""Installing a patch's dependencies, and telling which of its changes are really in place."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TYPE_CHECKING

from patchwarden.errors import PreparationError, Unprovable
from patchwarden.languages.recipe import Recipe
from patchwarden.languages.roles import base_with
from patchwarden.languages.update import NotInstallable, Want
from patchwarden.records.finding import Finding
from patchwarden.records.patch import Candidate
from patchwarden.records.suite import Selection
from patchwarden.sandbox.update import Updated, open_updated
from patchwarden.verifier.dependencies.outcome import RULE, Installation
from patchwarden.verifier.dependencies.reading import (
    NO_INSTALLER,
    UNUSED,
    Manifests,
    read_manifests,
)
from patchwarden.verifier.dependencies.routing import RoutingRunner
from patchwarden.verifier.verification import listed

if TYPE_CHECKING:
    from patchwarden.verifier.testbed import Testbed
    from patchwarden.verifier.testbeds import Testbeds


def install(
    candidate: Candidate,
    paths: Collection[str],
    guarded: Collection[str],
    testbeds: Callable[[], "Testbeds"],
) -> Installation:
    """Install these changed files, as far as that is safe. Only that starts a testbed."""
    try:
        beds = testbeds()
        recipes = beds.reach([(path, "source") for path in paths if path not in guarded]).recipes
    except (PreparationError, Unprovable) as error:
        return Installation(dict.fromkeys(paths, f"the base cannot be tested. {error.message}"))
    each = [_install_in(beds, recipe, candidate, paths, guarded) for recipe in recipes]
    return each[0] if len(each) == 1 else _together(each, paths)


def _together(each: Sequence[Installation], paths: Collection[str]) -> Installation:
    """Projects may share a lock. If one of them cannot follow it, the proof keeps the base's."""
    manifests = frozenset(path for one in each for path in one.manifests)
    idle = (UNUSED, NO_INSTALLER)
    told = {path: why for one in each for path, why in one.reasons.items() if why not in idle}
    reasons = {**dict.fromkeys(paths, UNUSED), **told}
    if spoilt := manifests & told.keys():
        return Installation(reasons | dict.fromkeys(manifests, told[min(spoilt)]))
    return Installation(
        {path: why for path, why in reasons.items() if path not in manifests},
        manifests,
        {label: runner for one in each for label, runner in one.runners.items()},
        tuple(dict.fromkeys(finding for one in each for finding in one.findings)),
    )


def _install_in(
    beds: "Testbeds",
    recipe: Recipe,
    candidate: Candidate,
    paths: Collection[str],
    guarded: Collection[str],
) -> Installation:
    run, project = beds.run, beds.project
    try:
        manifests = read_manifests(project, recipe, candidate, paths, guarded)
    except NotInstallable as error:
        return Installation(dict.fromkeys(paths, str(error)))
    wants = [want for path in sorted(manifests.inputs) for want in manifests.readings[path].wants]
    if not wants:
        return _as_on_the_base(manifests, None)
    if run.options.from_fork:
        return _as_on_the_base(manifests, "nothing is installed for a fork or a model's patch")
    try:
        bed = beds.of(recipe)
        environment = bed.runner.result().environment
        updated = open_updated(
            run.scope, project, bed.in_force, environment, manifests.updater, manifests.tree, wants
        )
        return _judged(bed, candidate, manifests, updated)
    except NotInstallable as error:
        return _as_on_the_base(manifests, str(error))
    except PreparationError as error:
        if len(beds.plan.recipes) == 1:
            raise
        return _as_on_the_base(manifests, f"the base cannot be tested. {error.message}")


def _as_on_the_base(manifests: Manifests, why: str | None) -> Installation:
    """Keep only the files that ask for no other package, such as a lock with a new own version."""
    reasons = dict(manifests.refused)
    for path, reading in manifests.readings.items():
        if reading.wants:
            reasons[path] = why if why and path in manifests.inputs else UNUSED
        elif reading.left_out:
            reasons[path] = _lacking(reading.left_out)
    return Installation(reasons, frozenset(manifests.readings.keys() - reasons.keys()))


def _judged(
    bed: "Testbed", candidate: Candidate, manifests: Manifests, updated: Updated
) -> Installation:
    reasons, findings = dict(manifests.refused), []
    met: list[Want] = []
    missed: dict[str, list[str]] = {}
    for path, reading in manifests.readings.items():
        is_input = path in manifests.inputs
        # An installer answers only for what it was given.
        judged = [want for want in reading.wants if is_input or want.is_checked]
        own = [want for want in judged if want.is_met(updated.before, updated.after)]
        lacking = [*(want.text for want in reading.wants if want not in own), *reading.left_out]
        if is_input:
            met += own
            missed[path] = lacking
        elif lacking:
            reasons[path] = UNUSED
    if not met:
        unmet = {path: _lacking(lacking) for path, lacking in missed.items() if lacking}
        return Installation({**dict.fromkeys(manifests.readings, UNUSED), **reasons, **unmet})
    changes = [c for c in candidate.changes if c.path in manifests.readings.keys() - reasons.keys()]
    repository = bed.project.repository
    if updated.unbuilt:
        _require_no_need_of_scripts(
            bed, updated, base_with(repository, candidate.base.tree, changes)
        )
    for path, lacking in missed.items():
        if lacking:
            message = f"A part of {path} was not tested, because {_lacking(lacking)}."
            findings.append(
                Finding(rule="not-tested", severity="warning", message=message, path=path)
            )
    if updated.unbuilt:
        message = f"The install scripts of {listed(updated.unbuilt)} were not run."
        findings.append(Finding(rule="not-tested", severity="warning", message=message))
    blobs = {change.path: change.new.blob for change in changes if change.new}
    runner = RoutingRunner(repository, bed.runner.result(), updated.runner, blobs)
    runners = {bed.recipe.label: runner}
    return Installation(reasons, frozenset(blobs), runners, (_note(met, updated), *findings))


def _lacking(texts: Collection[str]) -> str:
    return f"the tests' environment does not follow {listed(texts)}"


def _require_no_need_of_scripts(bed: "Testbed", updated: Updated, tree: str) -> None:
    """Where a package is only half installed, a failing test says nothing about the patch."""
    (run,) = updated.runner.test(tree, [Selection()])
    if run.ending != "finished" or bed.baseline().result().ids("passed") - run.ids("passed"):
        raise NotInstallable(
            f"the install scripts of {listed(updated.unbuilt)} may not run, and tests fail without "
            "them. The new versions may also be the cause"
        )


def _note(met: list[Want], updated: Updated) -> Finding:
    def versions(side: Mapping[str, frozenset[str]], name: str) -> str:
        return " and ".join(sorted(side.get(name, ()))) or "none"

    before, after = updated.before, updated.after
    moved = [name for name in sorted({*before, *after}) if before.get(name) != after.get(name)]
    # What the patch names comes before what that brings along.
    moved.sort(key=lambda name: all(want.name != name for want in met))
    texts = [f"{n} {versions(after, n)} (was {versions(before, n)})"[:200] for n in moved]
    texts = texts or [want.text for want in met]
    more = f" and {len(texts) - 8} more" if len(texts) > 8 else ""
    message = f"The suite ran on the patch's dependencies: {', '.join(texts[:8])}{more}."
    return Finding(rule=RULE, severity="note", message=message)
