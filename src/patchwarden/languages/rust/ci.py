"""How CI runs Cargo's tests, and the features that it gives them."""

import re
from collections.abc import Sequence

from patchwarden.languages.ci_terms import CiTerms, Widening
from patchwarden.languages.linters import Call
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.recipe import Recipe

_OTHER_BUILD = re.compile(r"\+nightly.*|--no-default-features|--target(=.*)?|-Z.*")


def _widen(
    project: ProjectFolder, recipe: Recipe, calls: Sequence[Call], tests: Sequence[Call]
) -> Widening:
    """Features may exclude each other, so those of one command are taken, the most that any has."""
    # Detection sees to `--all-features`, and a feature belongs to one member alone.
    if "--all-features" in recipe.command or len(recipe.members) > 1:
        return Widening()
    usual = (call for call in tests if not any(map(_OTHER_BUILD.fullmatch, call.arguments)))
    lists = (re.findall(r"[^\s,]+", " ".join(call.values("--features", "-F"))) for call in usual)
    known = [each for each in lists if all(re.fullmatch(r"\w[\w/+.-]*", name) for name in each)]
    most = max(known, key=len, default=[])
    return Widening(args=(f"--features={','.join(most)}",) if most else ())


CI = CiTerms(
    tests=r"cargo (\+\S+ )?(test|t|nextest run|llvm-cov|tarpaulin|hack (\S+ )*test)",
    actions=r".*/((setup-)?rust(-toolchain)?|toolchain|setup-rust-action)",
    version_inputs=("toolchain", "rust-version"),
    variables=r"(CARGO|RUST(?!_MIN_STACK)|MIRI|NEXTEST)\w*",
    widen=_widen,
)
