"""How CI runs Go's tests, and the build tags that it gives them."""

import re
from collections.abc import Sequence

from patchwarden.languages.ci_terms import CiTerms, Widening
from patchwarden.languages.linters import Call
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.recipe import Recipe

_TAGS = re.compile(r"""(?<!\S)--?tags[= ]("[^"]*"|'[^']*'|\S+)""")


def _widen(
    project: ProjectFolder, recipe: Recipe, calls: Sequence[Call], tests: Sequence[Call]
) -> Widening:
    """A tag also takes files away, so only those that every run has are certain."""
    common = set.intersection(*map(_tags, tests))
    return Widening(args=(f"-tags={','.join(sorted(common))}",) if common else ())


def _tags(call: Call) -> set[str]:
    given = _TAGS.findall(" ".join((dict(call.env).get("GOFLAGS", ""), *call.words)))
    words = re.split(r"""[\s,"']+""", "".join(given[-1:]))
    return {word for word in words if re.fullmatch(r"\w[\w.]*", word, re.ASCII)}


CI = CiTerms(
    tests=r"(go|richgo) test|gotestsum|ginkgo|go-acc",
    actions=r".*/setup-go(-faster)?",
    version_inputs=("go-version",),
    variables=r"GO(?!OGLE)[A-Z0-9]*|CGO_\w+",
    widen=_widen,
)
