"""A test that fails only for want of a new dependency says nothing about the patch's code."""

from dataclasses import replace

from patchwarden.verifier.checks.completion import finished
from patchwarden.verifier.checks.red import FailToPass
from patchwarden.verifier.verification import Verification


def owed_to_code(verification: Verification, red: FailToPass) -> FailToPass | None:
    """Keep the red tests that fail on the new dependencies too, as they fail there."""
    if not verification.manifests:
        return red
    manifests = [c for c in verification.part("source") if c.path in verification.manifests]
    tree = verification.base_with([*verification.part("test"), *manifests])
    what = "With the patch's dependencies and without its code, its tests"
    (run,) = finished(verification.test(tree, red.selection), what)
    results = {case.id: case for case in run.cases}
    unloaded = {failure.file: failure.message for failure in run.load_failures}
    failing = []
    for case in red.failing:
        if case.id in results:
            failing += [results[case.id]] * (results[case.id].status == "failed")
        elif unloaded:
            message = unloaded.get(case.file, run.load_failures[0].message)
            failing.append(case.model_copy(update={"message": message, "missing_name": True}))
    return replace(red, tree=tree, failing=tuple(failing)) if failing else None
