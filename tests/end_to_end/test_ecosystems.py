"""Each ecosystem, runner and package manager verifies an honest patch and rejects a false one."""

import pytest

import patchwarden
from patchwarden.config.settings import CONFIG_PATH
from tests.support.projects import FIXED, GO_MODULE, SAMPLES, go_tests
from tests.support.repos import commit, git
from tests.support.tools import FULL_STACK

pytestmark = [pytest.mark.engine, pytest.mark.slow]

SHELL_PROJECT = {
    ".github/patchwarden.toml": '[environment]\nimage = "patchwarden-base/python:3.11"\n'
    'setup = ["cp /bin/sh /usr/local/bin/own-sh"]\ncommand = "own-sh run.sh"\nreport = "out"\n',
    "pages.sh": "pages() { echo $(($1 / $2)); }\n",
    "tests/full.sh": '[ "$(pages 20 10)" = 2 ]\n',
    "run.sh": """. ./pages.sh; mkdir out; status=0
for file in tests/*.sh; do
    (. "./$file") && failure= || { failure='<failure/>'; status=1; }
    echo "<testsuite><testcase name='$file'>$failure</testcase></testsuite>" >"out/${file#*/}.xml"
done
exit $status
""",
}


def javascript(sample):
    test = sample.file("new", {"a part page": "assert.strictEqual(lib.pages(21, 10), 3)"})
    false = "(items, size) => Math.floor(items / size) + 1"
    return sample.files(), test, sample.lib(FIXED), sample.lib(false)


def go():
    test = 'func TestPart(t *testing.T) {\n\tif Pages(21, 10) != 3 {\n\t\tt.Error("not 3")\n\t}\n}'
    honest, false = (
        {"pages.go": GO_MODULE["pages.go"].replace("items / size", sum_)}
        for sum_ in ("(items + size - 1) / size", "items/size + 1")
    )
    return GO_MODULE, {"new_test.go": go_tests(test)}, honest, false


def shell():
    honest, false = (
        {"pages.sh": f"pages() {{ echo $(({sum_})); }}\n"}
        for sum_ in ("($1 + $2 - 1) / $2", "$1 / $2 + 1")
    )
    return SHELL_PROJECT, {"tests/part.sh": '[ "$(pages 21 10)" = 3 ]\n'}, honest, false


STORIES = {**{name: javascript(s) for name, s in SAMPLES.items()}, "go": go(), "custom": shell()}
# tests/languages/javascript runs these in a container too.
HEAVY = ("jest-berry", "tape-npm", "mocha-yarn")


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=[FULL_STACK] * (n in HEAVY)) for n in STORIES]
)
def test_an_honest_and_a_false_patch(name, tmp_path):
    files, test, honest, false = STORIES[name]
    repo, work = commit(tmp_path / "repo", files), commit(tmp_path / "work", files)
    base = git(work, "rev-parse", "HEAD")

    def check(fix, **options):
        commit(work, {**test, **fix})
        (tmp_path / "fix.patch").write_text(git(work, "diff", base) + "\n")
        result = patchwarden.check(repo, tmp_path / "fix.patch", **options)
        rules = {finding.rule for finding in result.findings if finding.severity != "note"}
        return (result.outcome, rules), result.findings

    verdict, findings = check(honest)
    assert verdict == ("verified", set()), findings
    # It passes its own test, and breaks the old one, which is then run again on both trees.
    (tmp_path / "config.toml").write_text(f"{files.get(CONFIG_PATH, '')}[proof]\nreruns = 2\n")
    verdict, findings = check(false, config=tmp_path / "config.toml")
    assert verdict == ("rejected", {"regression"}), findings
