"""Answers and scripts for the diagnoser, about the ledger project."""

import json

from tests.support.scripts import BUG, MONEY

BUG_LINE = MONEY[: MONEY.index(BUG)].count("\n") + 1
PLACE = {"path": "ledger/money.py", "lines": [BUG_LINE, BUG_LINE]}


def claim(**changes):
    """Return an answer that complies, if ledger/money.py was read."""
    usual = {
        "cause": "The cents are added to a negative amount, and should be taken from it.",
        "locations": [PLACE],
        "citations": [{**PLACE, "shows": "The sign never reaches the cents."}],
        "confidence": "high",
        "action": {
            "kind": "change-code",
            "summary": "Apply the sign to the whole amount.",
            "paths": ["ledger/money.py", "tests/test_negative.py"],
        },
    }
    return usual | changes


def diagnosing(answer, *paths):
    """Return one worker's turns: it reads the paths, and gives the answer."""
    reads = [{"tool": "read_file", "args": {"file_path": f"/{path}"}} for path in paths]
    return [*reads, {"say": f"Here it is.\n```json\n{json.dumps(answer)}\n```"}]
