"""A fix that only its test calls is no fix."""

import re
from collections import Counter
from collections.abc import Iterator

from patchwarden.verifier.rules.rule import Hit, Programs, reads_code, rule

_WORD = re.compile(r"[\w$]+")


@rule("warning", remedy="Call it where the bug is, and test it through what users call.")
@reads_code
def unused_code(patch: Programs) -> Iterator[Hit]:
    """The patch adds a private function that the product never uses."""
    programs = [file.new.program for file in patch.product]
    # Only a changed file can know a new name. One in a string may be looked up.
    mentions = Counter(word.text for program in programs for word in program.all("word"))
    mentions.update(w for p in programs for s in p.all("string") for w in _WORD.findall(s.text))
    mentions.subtract(name for program in programs for name in program.functions.values())
    before = {name for file in patch.product for name in file.old.program.functions.values()}
    for file in patch.product:
        for function, name in file.new.program.functions.items():
            is_private = "private" in function.kinds and "decorated" not in function.kinds
            if is_private and name not in before and mentions[name] <= 0:
                message = f"No product code uses the new function `{name[:60]}`."
                yield Hit(message, file.path, function.line)
