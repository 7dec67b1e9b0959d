"""Running `go test -json`, with canaries in each package."""

import posixpath
import re
import secrets
import shlex
from functools import partial

from patchwarden.languages.go.report import END, PACKAGE, TEST, read
from patchwarden.languages.places import EXCHANGE, REPORT, in_tree
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.recipe import Recipe
from patchwarden.languages.suite import Canaries, SuiteCommand
from patchwarden.records.suite import Selection

_FUNCTION = r"^func +((Test|Example|Fuzz)[^ (]*) *\("
_CANARIES = """
import "testing"

func Test_{passing}(t *testing.T) {{}}

func Test_{failing}(t *testing.T) {{ t.Error("This canary is meant to fail.") }}
"""
_LISTING = "{{if or .TestGoFiles .XTestGoFiles}}{{.ImportPath}} {{.Name}} {{.Dir}}{{end}}"

# The packages come from the project's own patterns, so a file outside them never counts. The
# canaries' file sorts first, so that they have run even if a test panics. Without a fresh
# trim.txt, Go would throw away a cache that is some days old.
_SCRIPT = f"""export GOPROXY=off
date +%s >"$GOCACHE/trim.txt"
go list -e -f {{listing}} {{tags}} {{packages}} >{EXCHANGE}/packages || exit
set -- {{everything}}
while read -r path name folder; do
    case $folder in {{folders}}) ;; *) continue ;; esac
    printf '{PACKAGE}%s %s\\n' "$path" "$folder"
    grep -aHoE {shlex.quote(_FUNCTION)} "$folder"/*_test.go | sed 's/^/{TEST}/'
    [ ! -s {EXCHANGE}/canaries ] ||
        (echo "package $name"; cat {EXCHANGE}/canaries) >"$folder/0_{{nonce}}_test.go"
    set -- "$@" "$path"
done <{EXCHANGE}/packages >{REPORT}
[ $# = 0 ] || go test -json -count=1 {{flags}} "$@" >>{REPORT} 2>&1
status=$?
echo {END} >>{REPORT}
exit $status
"""


def suite_command(recipe: Recipe, project: ProjectFolder, selection: Selection) -> SuiteCommand:
    passing, failing = secrets.token_hex(6), secrets.token_hex(6)
    flags = [*recipe.args, "-failfast=false"]
    files = [path for path in selection.files if path.endswith("_test.go")]
    folders = "|".join(shlex.quote(in_tree(posixpath.dirname(path))) for path in files)
    if selection.files:
        names = [*_functions(project, files, selection), f"Test_{passing}", f"Test_{failing}"]
        flags.append(f"-run=^({'|'.join(names)})$")
    tags = re.search(r"--?tags[= ](\S+)", " ".join(recipe.args))
    packages = recipe.options["packages"]
    command = _SCRIPT.format(
        listing=shlex.quote(_LISTING),
        tags=shlex.quote(f"-tags={tags[1]}") if tags else "",
        packages=packages,
        everything="" if selection.files else packages,
        folders=(folders or "''") if selection.files else "*",
        nonce=failing,
        flags=shlex.join(flags),
    )
    source = _CANARIES.format(passing=passing, failing=failing) if selection.canaries else ""
    canaries: Canaries = {passing: "passed", failing: "failed"} if selection.canaries else {}
    return SuiteCommand(
        command=command,
        files={f"{EXCHANGE}/canaries": source.encode()},
        read=partial(read, selection, canaries),
    )


def _functions(project: ProjectFolder, files: list[str], selection: Selection) -> list[str]:
    """Return the test functions to run. A subtest runs with the others of its function."""
    if selection.ids:
        names = [test.partition("::")[2].partition("/")[0] for test in selection.ids]
    else:
        texts = map(project.at("").text, files)
        names = [name for text in texts for name, _ in re.findall(_FUNCTION, text, re.M)]
    return sorted({name for name in names if name.isidentifier()})
