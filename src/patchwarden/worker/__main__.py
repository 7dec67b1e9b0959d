"""Hold the conversation that a request file describes."""

import os
import signal
import sys
from pathlib import Path

from patchwarden.protocol import Ended, WorkerRequest
from patchwarden.worker.channel import Channel, describe


def main() -> None:
    """Talk until the model answers or the time is up, then exit at once."""
    request = WorkerRequest.model_validate_json(Path(sys.argv[1]).read_bytes())
    # Unhandled, the alarm kills this process whatever it is then doing.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_REAL, request.seconds)
    channel = Channel()
    try:
        # The SDK takes seconds to load, which must count against the deadline.
        from patchwarden.worker.graph import converse

        channel.tell(converse(request, channel))
    except Exception as error:
        channel.tell(Ended(reason="error", message=describe(error)))
    os._exit(0)


if __name__ == "__main__":
    main()
