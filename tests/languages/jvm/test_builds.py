"""Real builds. Each run costs seconds, so each shows several things."""

import pytest

from patchwarden.languages.table import missing_name
from tests.support.jvm import CART_TEST, GRADLE, MAVEN, PRICE, PRICE_TEST, SOURCES, jupiter
from tests.support.marked import commented, marked, recorded
from tests.support.runners import prepared
from tests.support.tools import FULL_STACK

pytestmark = [pytest.mark.engine, pytest.mark.slow]

NEW = "core/src/test/java/shop/NewTest.java"
WRONG = {PRICE: SOURCES[PRICE].replace("* 2", "* 3")}
# What `mvn install` would leave behind, without its cost.
INSTALL = """jars=/opt/patchwarden/jvm/repository/test/example/core/1
mkdir -p $jars core/target/classes && touch $jars/core-1.jar core/target/classes/Old.class"""
# Each comment says whether the tests run its line.
MARKED = """package shop;

public class Price {
    private Price() {
        super();
        System.gc(); // none
    }

    public static int total(int count) {
        int sum = 0; // all
        rows: for (int i = 0; i < count; i++) sum += 2; // all
        if (count < 0) // all
            return -1; // none
        else if (count > 99) throw new Error(); // part
        if (count >= 0 && sum >= 0) // never false
            sum += count < 0 ? 1 : 0; // never true
        boolean known = count >= 0 || sum > 0; // part
        switch (count) { // all
            case 50: // none
                return 100; // none
            default: // all
                return sum; // all
        }
    }
}
"""


@pytest.fixture(params=["maven", pytest.param("gradle", marks=FULL_STACK)])
def runner(request, scope, repository_of):
    repository = repository_of(MAVEN if request.param == "maven" else GRADLE)
    return prepared(scope, repository, environment={"setup": [INSTALL]})


def statuses(run):
    assert run.ending == "finished", (run.detail, run.output)
    return {case.id.partition("::")[2]: case.status for case in run.cases}


def test_every_module_runs_on_the_tree_and_never_on_the_bases_classes(runner):
    run = runner.test(WRONG)
    assert statuses(run) == {
        "doubles": "failed",
        "later": "skipped",
        "grows[1]": "passed",
        "grows[2]": "passed",
        "Empty::isFree": "passed",
        "sums[0]": "passed",
        "sums[1]": "failed",
        "exists[0]": "passed",
        "exists[1]": "passed",
    }
    failed = {case.file: case.message for case in run.cases if case.status == "failed"}
    assert failed.keys() == {PRICE_TEST, CART_TEST}
    assert "expected: <4> but was: <6>" in failed[PRICE_TEST]
    assert run.canaries


def test_ids_are_run_alone_on_the_classes_that_the_image_keeps(runner):
    ids = (f"{PRICE_TEST}::Empty::isFree", f"{PRICE_TEST}::grows[2]")
    ids += (f"{CART_TEST}::sums[1]",)
    run = runner.test(files=(PRICE_TEST, CART_TEST), ids=ids)
    assert (run.ids("passed"), run.canaries) == (set(ids), True), run.output
    assert "Compiling" not in run.output
    assert "Skipped: 1" not in run.output


def test_a_file_runs_only_if_the_build_would_run_it(runner):
    omitted = "core/src/test/java/shop/PriceIT.java"
    set_up = "@BeforeAll static void start() { fail(); } @Test void three() {}"
    edits = {
        PRICE_TEST: jupiter("PriceTest", set_up),
        NEW: jupiter("NewTest", "@Test void one() {}"),
        omitted: jupiter("PriceIT", "@Test void two() {}"),
    }
    run = runner.test(edits, files=(NEW, omitted, PRICE_TEST))
    assert (statuses(run), run.canaries) == ({"one": "passed"}, True)
    assert [each.file for each in run.load_failures] == [PRICE_TEST]


def test_tests_that_do_not_compile_are_not_loaded_and_hide_no_later_module(runner):
    run = runner.test({NEW: jupiter("NewTest", "@Test void one() { Price.absent(); }")})
    assert {case.file for case in run.cases} == {CART_TEST}, run.output
    assert [each.file for each in run.load_failures] == [NEW, PRICE_TEST]
    assert missing_name(run.load_failures[0].message) == "absent"


def test_the_image_keeps_no_jar_or_class_that_set_up_made_of_the_base(scope, repository_of):
    runner = prepared(scope, repository_of(MAVEN), environment={"setup": [INSTALL]})
    found = runner.shell("find /opt/patchwarden /repo -name 'core-1*' -o -name Old.class")
    assert (found.exit_code, found.stdout) == (0, "")


@FULL_STACK
def test_a_base_that_does_not_compile_is_prepared_for_its_fix(scope, repository_of):
    runner = prepared(scope, repository_of({**MAVEN, PRICE: "class Price { Absent field; }"}))
    assert statuses(runner.test(SOURCES))["sums[1]"] == "passed"


def test_a_test_that_ends_the_jvm_leaves_the_run_unfinished(runner):
    edits = {NEW: jupiter("NewTest", "@Test void one() { System.exit(0); }")}
    assert runner.test(edits, files=(NEW,), canaries=False).ending == "unfinished"


def test_markers_record_the_lines_that_run(runner):
    file = marked(PRICE, MARKED)
    run = runner.test({PRICE: file.content}, files=(PRICE_TEST,), marks=file.slots.stop)
    assert recorded(file, run) == commented(MARKED), run.output


def test_the_host_s_proxy_is_put_as_the_jvm_and_maven_read_it(runner):
    variables = "HTTPS_PROXY='http://me:p%40%26@my_proxy:3128/' no_proxy=.corp.test,b.test:80"
    driver = "java -cp /opt/patchwarden/jvm/driver.jar patchwarden.Network /tmp/out"
    said = runner.shell(
        f"{variables} {driver} && cat /tmp/out/options /tmp/out/settings.xml"
    ).stdout
    assert said.splitlines()[:5] == [
        "-Dhttps.proxyHost=my_proxy",
        "-Dhttps.proxyPort=3128",
        "-Dhttps.proxyUser=me",
        "-Dhttps.proxyPassword=p@&",
        "-Dhttp.nonProxyHosts=localhost|corp.test|*.corp.test|b.test|*.b.test",
    ]
    assert "<username>me</username><password>p@&amp;</password>" in said
