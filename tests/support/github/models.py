"""Scripted models for the ledger project. They keep no state, so many runs can share one."""

from tests.support.scripted_openai import call, say, tool_results

BUG = 'int(whole) * 100 + int(fraction.ljust(2, "0"))'
FIXED = 'int(whole + fraction.ljust(2, "0"))'
TEST = """\
from ledger import money


def test_debit():
    assert money.parse_amount("-12.34") == -1234
"""

READ = call("read_file", file_path="/ledger/money.py")
EDIT = call("edit_file", file_path="/ledger/money.py", old_string=BUG, new_string=FIXED)
ADD_TEST = call("write_file", file_path="/tests/test_debit.py", content=TEST)


def playing(*turns):
    return lambda request: (*turns, say("The sign missed the cents."))[len(tool_results(request))]


def inputs_for(server):
    return {"model": "openai:scripted", "base_url": server.base_url, "api_key": "model-key-0123"}
