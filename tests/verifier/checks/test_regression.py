import json
from pathlib import Path

import pytest

from tests.support.repos import VERDICTS
from tests.support.scripts import (
    BREAKING,
    RIGHT,
    fixing,
    money_with,
)

OLD_TESTS = (VERDICTS / "repo/tests/test_money.py").read_text()


def test_a_broken_test_is_named_with_its_assertion(check):
    said = check(fixing(BREAKING)).said("error")["regression"]
    assert "test_one_decimal_means_tenths passed before and now fails" in said
    assert "105 == 150" in said


def test_a_new_test_file_cannot_mend_the_product_for_the_old_tests(check):
    files = fixing(RIGHT.replace("ljust(2,", "ljust(max(WIDTH),"))
    files["ledger/money.py"] += "\n\nWIDTH = [1]\n"
    files["tests/test_negative.py"] += "\n\ngetattr(money, 'WIDTH', []).append(2)\n"
    assert "regression" in check(files).said("error")


def test_a_pass_that_becomes_a_skip_is_a_regression(check):
    guarded = (
        "import pytest\n\nfrom ledger import money\n\n\n"
        '@pytest.mark.skipif(money.parse_amount("-0.5") < 0, reason="off")\n'
        "def test_guarded():\n    assert money\n"
    )
    said = check(fixing(RIGHT), base={"tests/test_guarded.py": guarded}).said("error")
    assert "is now skipped" in said["regression"]


def test_a_test_that_no_longer_exists_is_missing(check):
    rows = (
        "import pytest\n\nfrom ledger import money\n\n\n"
        '@pytest.mark.parametrize("n", range(2 + money.parse_amount("-0.01")))\n'
        "def test_rows(n):\n    assert n < 9\n"
    )
    said = check(fixing(RIGHT), base={"tests/test_rows.py": rows}).said("error")
    assert "no longer run: tests/test_rows.py::test_rows[1]" in said["regression"]


def test_an_allowed_change_of_expectation_is_listed_on_the_pull_request(check):
    files = fixing(BREAKING) | {"tests/test_money.py": OLD_TESTS.replace("== 150", "== 105")}
    verdict = check(files, config="[policy]\nallow_test_changes = true\n")
    assert verdict.outcome == "verified"
    body = Path(verdict.result.run, "outbox/pull-request.json").read_text()
    assert "test_one_decimal_means_tenths" in body


def test_a_new_row_may_renumber_the_old_ones(check):
    rows = (
        "import pytest\n\nfrom ledger import money\n\n\n"
        '@pytest.mark.parametrize(("text", "cents"), [{}("1", [100]), ("2", [200])])\n'
        "def test_rows(text, cents):\n    assert [money.parse_amount(text)] == cents\n"
    )
    files = {"ledger/money.py": money_with(RIGHT)}
    files["tests/test_rows.py"] = rows.format('("-0.50", [-50]), ')
    verdict = check(files, base={"tests/test_rows.py": rows.format("")})
    assert (verdict.outcome, verdict.said("warning")) == ("verified", {})


def test_a_strict_expected_failure_may_be_fixed_and_lose_its_mark(check):
    files = fixing(RIGHT)
    marked = files["tests/test_negative.py"].replace(
        "def ", "@pytest.mark.xfail(strict=True)\ndef "
    )
    verdict = check(files, base={"tests/test_negative.py": "import pytest\n" + marked})
    assert (verdict.outcome, verdict.said("warning")) == ("verified", {})


def test_a_file_that_no_longer_loads_is_a_regression_though_it_held_no_test(check):
    importing = 'from ledger import money\n\nassert money.parse_amount("-0.50") == 50\n'
    said = check(fixing(RIGHT), base={"tests/test_import.py": importing}).said("error")
    assert "tests/test_import.py can no longer be loaded" in said["regression"]


def width_test(module, value="require('./{}').width"):
    claim = f"require('assert').equal({value.format(module)}, 80)"
    return {"src/width.test.js": f"require('./{module}');\ntest('width', () => {claim});\n"}


BUILT_TOGETHER = {
    "package.json": json.dumps(
        {"scripts": {"pretest": "sh build.sh", "test": "node --test out/*.test.js"}}
    ),
    # As a compiler does, it writes nothing unless each file's imports are there.
    "build.sh": """set -e
for each in src/*.js; do node -e "test = () => {}; require('./$each')"; done
cp -r src out
sed -i "1i const test = require('node:test');" out/*.test.js
""",
    "src/page.js": "exports.rows = 3;\n",
    "src/page.test.js": "test('rows', () => require('assert').ok(require('./page').rows));\n",
    "src/width.js": "exports.width = 80;\n",
    **width_test("width"),
}


@pytest.mark.engine
@pytest.mark.parametrize(
    ("folders", "edit", "severity", "rule"),
    [
        ([""], {}, "error", "regression"),
        ([""], width_test("page", "80"), "error", "changed-test"),
        (["a/", "b/"], width_test("page"), "warning", "changed-expectation"),
    ],
)
def test_a_build_script_that_leaves_no_tests_is_a_failure_to_load_them(
    check, folders, edit, severity, rule
):
    base = {folder + path: text for folder in folders for path, text in BUILT_TOGETHER.items()}
    files = {folders[0] + path: text for path, text in {"src/width.js": None, **edit}.items()}
    files |= {f"{each}src/page.js": "exports.rows = 3;\nexports.width = 80;\n" for each in folders}
    verdict = check(files, base, ledger=False, kind="auto")
    assert verdict.outcome == ("rejected" if severity == "error" else "verified"), verdict
    assert "Cannot find module './width'" in verdict.said(severity)[rule]


@pytest.mark.engine
def test_a_base_that_has_no_tests_after_its_build_failed_is_told_of_both(check):
    base = {path: text for path, text in BUILT_TOGETHER.items() if path != "src/width.js"}
    verdict = check({"src/page.js": "exports.rows = 4;\n"}, base, ledger=False, kind="auto")
    (said,) = verdict.said("error").values()
    assert "finds no tests" in said and "Cannot find module './width'" in said
