"""Asking the driver for a selection of tests. driver/Request.java reads what is written here."""

import secrets
from collections.abc import Iterator
from functools import partial
from urllib.parse import quote_plus

from patchwarden.languages.jvm.classes import Classes
from patchwarden.languages.jvm.detect import build_command
from patchwarden.languages.jvm.report import read
from patchwarden.languages.places import EXCHANGE, REPORT, TREE, in_tree
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.recipe import Recipe
from patchwarden.languages.suite import Canaries, SuiteCommand
from patchwarden.records.suite import Selection

_CRASH = "SurefireBooterForkException|The forked VM terminated without|There was a timeout"

# Applications log a great deal, so only the end is shown. Told to go on after a failing test,
# Surefire before 3.0 also goes on after a crash, and says so only there.
_SCRIPT = f"""{{build}} >{EXCHANGE}/log 2>&1
status=$?
tail -c 8000 {EXCHANGE}/log
! grep -aqE '{_CRASH}' {EXCHANGE}/log ||
    printf 'crash\\t{TREE}\\tThe JVM of the tests ended early.\\n' >>{REPORT}
exit $status
"""


def suite_command(recipe: Recipe, project: ProjectFolder, selection: Selection) -> SuiteCommand:
    """Run the selected classes and methods, with canaries in each module that has some of them."""
    classes = Classes(project)
    nonces = (secrets.token_hex(6), secrets.token_hex(6)) if selection.canaries else ("", "")
    canaries: Canaries = {nonces[0]: "passed", nonces[1]: "failed"} if selection.canaries else {}
    wanted = sorted(set(_wanted(recipe, classes, selection)))
    if wanted or not (selection.files or selection.ids):
        command = _SCRIPT.format(build=build_command(recipe.runner, recipe.args))
    else:
        command = f"printf 'end\\t{TREE}\\n' >{REPORT}"
    rows = [("test", *nonces), *((in_tree(path), *rest) for path, *rest in wanted)]
    request = "".join("\t".join(map(quote_plus, row)) + "\n" for row in rows)
    return SuiteCommand(
        command=command,
        files={f"{EXCHANGE}/request": request.encode()},
        read=partial(read, classes, selection, canaries),
    )


def _wanted(
    recipe: Recipe, classes: Classes, selection: Selection
) -> Iterator[tuple[str, str, str]]:
    """Yield a path, a class and a method. Where one is empty, it stands for all."""
    if selection.ids:
        yield from (_test(classes, test) for test in selection.ids if "::" in test)
    elif selection.files:
        for path in filter(classes.is_source, selection.files):
            yield from ((path, name, "") for name in classes.defined_in(path))
    elif recipe.chosen:
        yield from ((member.folder, "", "") for member in recipe.under_test)


def _test(classes: Classes, test: str) -> tuple[str, str, str]:
    """A row runs with the others of its method, and a test with a made-up name with its class."""
    place, _, rest = test.partition("::")
    if not classes.is_source(place):
        return "" if place == "." else place, "", ""
    *owners, name = rest.partition("[")[0].split("::")
    top = classes.named_after(place)
    others = {each.rpartition(".")[2]: each for each in classes.defined_in(place) - {top}}
    if owners and owners[0] in others:
        top = others[owners.pop(0)]
    if not (name.isidentifier() and classes.declares(place, owners)):
        return place, top, ""
    return place, "$".join([top, *owners]), name
