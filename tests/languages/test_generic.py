import pytest

from patchwarden.config.settings import Settings
from patchwarden.errors import InvalidInput
from patchwarden.languages.generic import command
from patchwarden.languages.project import ProjectFolder
from patchwarden.languages.suite import Unfinished
from patchwarden.records.suite import Selection
from tests.support.repos import base_of
from tests.support.runners import plan, prepared

PASSES = b'<testsuite><testcase name="a"/></testsuite>'
MIXED = b"""<?xml version="1.0"?>
<testsuites><testsuite name="outer" file="/repo/app/spec/a.rb"><testsuite name="inner">
  <testcase name="ok[1]"/>
  <testcase classname="C" name="bad" file="./spec/a.rb"><error message="why"/></testcase>
  <testcase name="later" file="/etc/passwd"><skipped/></testcase>
  <testcase name="off" status="notrun"/>
</testsuite></testsuite></testsuites>"""


@pytest.fixture
def repository(repository_of):
    return repository_of({"app/spec/a.rb": "", "package.json": '{"scripts": {"test": "ava"}}'})


@pytest.fixture
def read(repository):
    project = ProjectFolder(repository, base_of(repository), "app")
    return lambda report, code=0, **chosen: command.read(project, Selection(**chosen), report, code)


def test_results_come_from_every_document(read):
    run = read(MIXED + b"\0" + PASSES + b"\0", 1)
    assert [(case.id, case.file, case.status, case.message) for case in run.cases] == [
        ("inner::ok[1]", "app/spec/a.rb", "passed", ""),
        ("C::bad", "app/spec/a.rb", "failed", "why"),
        ("inner::later", "", "skipped", ""),
        ("inner::off", "app/spec/a.rb", "skipped", ""),
        ("a", "", "passed", ""),
    ]
    assert not run.canaries
    assert [case.id for case in read(MIXED, 1, ids=("C::bad",)).cases] == ["C::bad"]


@pytest.mark.parametrize(
    "report",
    [
        b"",
        PASSES[:-3],
        b"<html/>",
        b'<?xml version="1.0" encoding="nonsense"?>' + PASSES,
        b'<!DOCTYPE a [<!ENTITY b "c">]>' + PASSES,
        b'<!DOCTYPE a SYSTEM "a.dtd">' + PASSES,
    ],
)
def test_anything_but_plain_junit_is_malformed(read, report):
    with pytest.raises(ValueError):
        read(report)


@pytest.mark.parametrize(("report", "code"), [(PASSES, 1), (MIXED, 0)])
def test_the_exit_code_must_agree(read, report, code):
    with pytest.raises(Unfinished):
        read(report, code)


def test_a_command_needs_a_report(repository):
    with pytest.raises(InvalidInput, match=r"environment\.report"):
        plan(repository, base_of(repository), Settings(environment={"command": "make test"}))


def test_without_an_image_the_detected_preparation_is_kept(repository):
    settings = Settings(environment={"command": "ava | tap-junit >a.xml", "report": "a.xml"})
    recipe = plan(repository, base_of(repository), settings)
    assert (recipe.runner, recipe.toolchain.language) == ("junit", "node")
    assert recipe.setup == ("npm install",)


@pytest.mark.engine
def test_a_report_that_came_with_the_tree_is_not_read(scope, repository):
    environment = {
        "image": "patchwarden-base/python:3.11",
        "command": "true",
        "report": "a b/*.xml",
    }
    run = prepared(scope, repository, environment=environment).test({"a b/c.xml": PASSES})
    assert (run.ending, run.detail) == (
        "unfinished",
        "The runner exited with 0 and left no report.",
    )


def test_a_namespace_and_a_declared_encoding_are_followed(read):
    report = (
        '<?xml version="1.0" encoding="ISO-8859-1"?><testsuite xmlns="urn:junit">'
        '<testcase name="café"><failure message="für"/></testcase></testsuite>'
    )
    [case] = read(report.encode("latin-1"), 1).cases
    assert (case.id, case.status, case.message) == ("café", "failed", "für")


def test_a_suite_that_fails_outside_its_tests_is_a_failure(read):
    report = b'<testsuite name="x"><error message="no import"/></testsuite>\0' + PASSES
    case = read(report, 1).cases[0]
    assert (case.id, case.status, case.message) == ("x", "failed", "no import")
