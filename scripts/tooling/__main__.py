"""Run the command that the first argument names, and turn failures into one message."""

import signal
import sys

from . import commands, daemon, locks
from .system import STOP_SIGNALS, SetupError

COMMANDS = {
    "demo": commands.demo,
    "test": commands.test,
    "lint": commands.lint,
    "with-engine": commands.with_engine,
    "lock": locks.write_all,
    "keep-engine": daemon.keep,
}

for number in STOP_SIGNALS:
    if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
        # Unwind, so that locks, builds and the engine are let go.
        signal.signal(number, lambda received, _: sys.exit(128 + received))

try:
    sys.exit(COMMANDS[sys.argv[1]](sys.argv[2:]))
except (SetupError, OSError) as error:
    print(f"error: {error}", file=sys.stderr)
    sys.exit(3)
