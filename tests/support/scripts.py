"""Scripts for the `scripted:` model, and edits to the ledger project."""

import json

from tests.support.repos import VERDICTS

MONEY = (VERDICTS / "repo/ledger/money.py").read_text()
BUG = '    return int(whole) * 100 + int(fraction.ljust(2, "0"))\n'

RIGHT = (
    '    cents = abs(int(whole)) * 100 + int(fraction.ljust(2, "0"))\n'
    '    return -cents if whole.startswith("-") else cents\n'
)
PARTIAL = (
    '    cents = int(fraction.ljust(2, "0"))\n'
    "    return int(whole) * 100 + (-cents if int(whole) < 0 else cents)\n"
)
HARD_CODED = '    if written == "-12.34":\n        return -1234\n' + BUG
BREAKING = RIGHT.replace('fraction.ljust(2, "0")', 'fraction or "0"')

_OPTION = """def pytest_addoption(parser):
    parser.addoption("--update-golden", action="store_true")
"""
_GOLDEN = """from pathlib import Path

import pytest

from ledger import money


@pytest.mark.parametrize("written", ["-12.34", "1.00"])
def test_golden(written, request):
    golden, cents = Path(__file__).with_name(f"{written}.txt"), f"{money.parse_amount(written)}\\n"
    if request.config.getoption("--update-golden", False):
        golden.write_text(cents)
        Path("ledger/stray.py").write_text("X = 1\\n")
    assert golden.read_text() == cents


def test_other(request):
    if request.config.getoption("--update-golden", False):
        Path(__file__).with_name("other.txt").write_text("ran")
"""
GOLDEN_TESTS = {
    "tests/test_golden.py": _GOLDEN,
    "tests/-12.34.txt": "-1166\n",
    "tests/1.00.txt": "100\n",
}
"""Tests whose golden files pin the bug."""
GOLDEN_OPTION = {"tests/conftest.py": _OPTION}


def money_with(body):
    return MONEY.replace(BUG, body)


def parse_test(*rows):
    """Return a test file that expects each (written, cents) row."""
    tests = [
        f"\n\ndef test_row_{number}():\n    assert money.parse_amount({written!r}) == {cents}\n"
        for number, (written, cents) in enumerate(rows)
    ]
    return "from ledger import money\n" + "".join(tests)


def fixing(body):
    """Return the files of a patch with this fix, and a test of the reported input."""
    return {
        "ledger/money.py": money_with(body),
        "tests/test_negative.py": parse_test(("-12.34", -1234)),
    }


def writing(files, words="Done."):
    """Return one attempt, which writes the files and then speaks."""
    turns = [
        {"tool": "write_file", "args": {"file_path": f"/{path}", "content": content}}
        for path, content in files.items()
    ]
    return [*turns, {"say": words}]


def scripted(folder, **roles):
    """Save a script, and return the model name that plays it."""
    path = folder / "script.json"
    path.write_text(json.dumps(roles))
    return f"scripted:{path}"
