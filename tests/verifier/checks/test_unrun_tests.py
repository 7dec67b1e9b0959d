import pytest

from tests.support.repos import VERDICTS
from tests.support.scripts import BREAKING, RIGHT, fixing

OLD_TESTS = (VERDICTS / "repo/tests/test_money.py").read_text()
GUARDS = {
    "skips its module": "if not os.path.exists('.hg'):\n"
    "    pytest.skip('needs a checkout', allow_module_level=True)\n",
    "skips each test": "pytestmark = pytest.mark.skipif('HERE' not in os.environ, "
    "reason='needs a checkout')\n",
    "cannot load": "assert os.path.exists('.hg'), 'needs a checkout'\n",
}


@pytest.mark.parametrize("guard", GUARDS)
def test_tests_that_do_not_run_here_are_a_warning_with_their_cause(check, guard):
    base = {"tests/test_money.py": f"import os\n{OLD_TESTS}\n\n{GUARDS[guard]}"}
    verdict = check(fixing(BREAKING), base=base)
    said = verdict.said("warning")["unrun-tests"]
    assert "tests/test_money.py" in said
    assert "needs a checkout" in said
    assert "network" not in " ".join(verdict.said("note").values())
    assert "could not run in our container" in verdict.first_paragraph
    assert "no passing test broke" not in verdict.first_paragraph


def test_a_skip_far_from_the_patch_is_counted_and_is_no_warning(check):
    skipped = "import pytest\n\npytest.importorskip('winreg')\n"
    verdict = check(fixing(RIGHT), base={"tests/test_windows.py": skipped})
    assert (verdict.outcome, verdict.said("warning")) == ("verified", {})
    # The other is the ledger's own old failure.
    assert "2 tests could not run in our container" in verdict.first_paragraph


def test_tests_that_are_only_collected_in_a_checkout_are_run(check):
    hook = (
        "import os\n\ncollect_ignore = [] if os.path.exists('.git') else ['tests/test_money.py']\n"
    )
    verdict = check(fixing(BREAKING), base={"conftest.py": hook})
    assert "tests/test_money.py" in verdict.said("error")["regression"]


@pytest.mark.parametrize(
    ("body", "warned"), [("pytest.skip('Windows')  # Git", False), ("1 / 0", True)]
)
def test_one_test_beside_the_changed_code_is_a_warning_only_if_it_fails(check, body, warned):
    base = {"tests/test_money.py": f"{OLD_TESTS}\n\ndef test_elsewhere():\n    {body}\n"}
    assert ("unrun-tests" in check(fixing(RIGHT), base=base).said("warning")) is warned
