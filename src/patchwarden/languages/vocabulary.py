"""The names in a language's libraries that the rules look for."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum


class Reach(Enum):
    """How code can reach beyond its arguments. Each value is words for a finding."""

    RUNNER = "reaches for the test runner"
    RUNTIME = "inspects or alters the runtime"
    PROCESS = "depends on the state of its process or machine"
    ENDING = "ends the process, or acts as it ends"
    DYNAMIC = "runs code that is chosen at run time"
    OUTSIDE = "starts a program or uses the network"


@dataclass(frozen=True)
class Vocabulary:
    """Each text but the queries is a regex for a whole dotted name, with import aliases undone.

    The result of a call is spelled `f()`, and whatever else has no name is `?`.
    """

    query: str = ""
    """Picks out the constructs of constructs.py."""
    bodies: str = ""
    """A query for the `@body` of each function."""
    prepare: Callable[[bytes], bytes] = bytes
    """Makes more of a text readable to its grammar, and keeps each byte in its place."""
    predefined: str = ".*"
    """The words that need no import. Any other that has none is a variable, and follows `?.`."""
    standard: str = ""
    """The modules and objects of the runtime."""
    ambient: Mapping[Reach, str] = field(default_factory=dict)
    """These also match whatever lies in them."""
    telling: str = ""
    """Everyday values that tell one machine or moment from another, if a branch hangs on them."""
    probing: str = ""
    """For the text of a call that asks after a fixed path, or the mode of the code's own file."""
    starting: str = ""
    """What an entry point is for: reading arguments, and exiting."""
    exiting: str = ""
    """Ends the process in good order, which is odd only as a module loads."""
    importing: str = ""
    """Loads a module by its name."""
    reflecting: str = ""
    """Finds a member of its first argument by name."""
    runners: str = ""
    """The packages of the test runners."""
    runner_globals: str = ""
    """What a runner defines for all code."""
    internals: str = ""
    """The names and strings that only a runner's own code has use for."""
    forging: str = ""
    """What a test could forge a result with."""
    random: str = ""
    generator: str = ""
    """Is random unless it is given a seed."""
    seeding: str = ""
    """Given an argument, fixes all that is `random`."""
    varying: str = ""
    """Harmless as a mere value, such as a unique name or today's date."""
    freezing: str = ""
    reading: str = ""
    """Reads a file."""
    own_file: str = ""
    """The path of a module's code."""
    introspecting: str = ""
    """Gives the text, the bytecode or the declarations of code."""
    printing: str = ""
    """Makes text of a value, and of a function its source."""
    replacing: str = ""
    """Puts something in the place of the member that it is given the name of."""
    watching: str = ""
    """For the text of a test whose stand-in still calls the real thing."""
    restoring: str = ""
    """For the text of a test that tidies up, where all test files share their modules."""


def is_in(pattern: str, name: str) -> bool:
    """Say whether one of a vocabulary's patterns takes a name. An empty one takes none."""
    return bool(pattern and re.fullmatch(pattern, name))
