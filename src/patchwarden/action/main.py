"""From the runner's variables to an exit code."""

import os

from patchwarden.action.events import read_event
from patchwarden.action.inputs import read_inputs
from patchwarden.action.runner import JobRunner, StepReport, publish
from patchwarden.errors import PatchwardenError


def main() -> int:
    """Answer the event, and leave a report on the job's page however that ends."""
    runner = JobRunner(os.environ)
    try:
        inputs = read_inputs(os.environ)
        event = read_event(inputs)
    except PatchwardenError as ending:
        return publish([StepReport.of(ending)], runner)

    # Only now is anything beyond the standard library needed.
    from patchwarden.action.stages import handle

    with runner.commands_stopped():
        reports = handle(event, inputs, runner)
    return publish(reports, runner)
