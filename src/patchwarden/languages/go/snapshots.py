"""Golden files, which a package's tests write anew when given a flag such as `-update`."""

import posixpath
import re
import shlex

from patchwarden.languages.go.command import functions
from patchwarden.languages.places import in_tree
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.recipe import Recipe
from patchwarden.languages.suite import EditScript
from patchwarden.records.suite import Selection

# In the test binary's help, a flag that takes no value stands alone on its line.
_FLAG = r"^  -([a-z]+[._-])?(update|regen|rewrite|overwrite|golden)[a-z._-]*$"

# The binary is asked, since a library may define the flag. Some tests fail once they have written.
_SCRIPT = """export GOPROXY=off
date +%s >"$GOCACHE/trim.txt"
cd {folder} || exit
flags=$({go_test} -v '-run=^$' . -args -h 2>&1 | grep -iE {flag}) ||
    {{ echo "The package's tests define no flag such as -update."; exit 1; }}
{go_test} {run} . -args $flags || true
"""


def snapshot_script(recipe: Recipe, project: ProjectFolder, selection: Selection) -> EditScript:
    """Run the selected functions or subtests of one file, with the package's own flag."""
    (file,) = selection.files
    names = [test.partition("::")[2] for test in selection.ids]
    names = names or functions(project, [file], selection)
    # A subtest runs with its parent, if that is selected.
    tops = [name for name in names if name.rpartition("/")[0] not in names]
    patterns = ("/".join(f"^{re.escape(part)}$" for part in name.split("/")) for name in tops)
    return EditScript(
        _SCRIPT.format(
            folder=shlex.quote(in_tree(posixpath.dirname(file))),
            go_test=shlex.join(["go", "test", "-count=1", *recipe.args]),
            flag=shlex.quote(_FLAG),
            run=shlex.quote(f"-run={'|'.join(patterns)}"),
        )
    )
