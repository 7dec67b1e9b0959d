"""Gate, work and delivery: each in a job of its own, or all three in one.

The gate and delivery hold the write token, and call no model. The work holds the model's key.
"""

import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from patchwarden.action import summary
from patchwarden.action.events import Event
from patchwarden.action.inputs import Inputs
from patchwarden.action.job import Job
from patchwarden.action.report import Report
from patchwarden.action.runner import Runner
from patchwarden.action.tasks.table import TASKS
from patchwarden.action.tasks.task import AlreadyAnswered, Task
from patchwarden.action.ticket import Ticket
from patchwarden.deliver.flow import report_failure
from patchwarden.errors import Cancelled, HostError, InvalidInput, Skipped
from patchwarden.host.deadline import Deadline, cancel_on_signals
from patchwarden.publish.github_status import StatusComment
from patchwarden.runs.lifecycle import explain

AnyTask = Task[Any]


def handle(event: Event, inputs: Inputs, runner: Runner) -> list[Report]:
    deadline = Deadline()
    with tempfile.TemporaryDirectory(prefix="patchwarden-job-") as scratch:
        job = Job(event, inputs, runner, deadline, Path(scratch))
        try:
            tasks = _tasks(job)
        except InvalidInput as error:
            return [Report.of(error)]
        with cancel_on_signals(deadline):
            if inputs.stage:
                return [_reported(_STAGES[inputs.stage], tasks[0])]
            # Every issue is read before any is worked on, while it is as the maintainer saw it.
            gated = [(task, _reported(gate, task)) for task in tasks]
            return [_rest(task, report) if report.ticket else report for task, report in gated]


def gate(task: AnyTask) -> Report:
    task.authorise()
    _admit(task)
    ticket = task.ticket()
    if task.may_write and task.doing:
        _status(task).write(f"**Patchwarden is {task.doing}.** {task.job.link}")
    heading = "## Patchwarden: accepted"
    return Report("done", heading, ticket=ticket.model_dump_json(), subject=task.subject)


def work(task: AnyTask, ticket: str) -> Report:
    passed = Ticket.read(ticket, task.subject)
    task.job.deadline.check()
    if task.job.inputs.stage:  # The run before this one in the queue may have answered it.
        task.admit()
    request = task.trigger.request
    event = {
        "name": task.job.inputs.event_name,
        "repository": task.job.event.repository,
        "via": request.via,
        "sender": request.sender,
        **passed.model_dump(mode="json"),
    }
    result = task.work(replace(task.options(), event=event), passed)
    if any(finding.rule == Cancelled.rule for finding in result.findings):
        task.job.deadline.cancel()  # Leave the comment, but wait for nothing and start nothing.
    return summary.of_work(result, task.may_write)


def deliver(task: AnyTask, done: Report | None = None) -> Report:
    """Send the run that this job made, or else the one that was handed to it."""
    inputs = task.job.inputs
    if done is None:
        Ticket.read(inputs.ticket, task.subject)
    if not task.may_write:
        return done or Report.of(Skipped("Nothing may be sent to GitHub for this event."))
    run = Path(done.run) if done else inputs.record
    digest = done.record_digest if done else inputs.record_digest
    if digest and run and run.exists():
        return summary.of_delivery(task.deliver(run, digest), done)
    if done:
        reason = " ".join(annotation.text for annotation in done.annotations)
    else:
        _admit(task)
        reason = "The work was cancelled, or failed before its record was uploaded."
    delivery = report_failure(HostError(reason), task.target(), task.job.github, task.job.link)
    return done or summary.of_delivery(delivery, None)


_STAGES: dict[str, Callable[[AnyTask], Report]] = {
    "gate": gate,
    "work": lambda task: work(task, task.job.inputs.ticket),
    "deliver": deliver,
}


def _tasks(job: Job) -> list[AnyTask]:
    inputs, triggers = job.inputs, job.event.triggers
    if inputs.stage and len(triggers) > 1:
        raise InvalidInput(
            "Each issue needs a call of its own. Add this to the job that calls Patchwarden:",
            "\n  strategy:\n    matrix:\n"
            "      issue: ${{ fromJSON(format('[{0}]', inputs.issues)) }}\n"
            "  with:\n    issues: ${{ matrix.issue }}",
        )
    tasks = [TASKS[type(trigger)](job, trigger) for trigger in triggers]
    if tasks[0].may_write and not inputs.token:
        raise InvalidInput("Delivery to GitHub needs a token.", "Set the input github-token.")
    return tasks


def _rest(task: AnyTask, accepted: Report) -> Report:
    done = _reported(partial(work, ticket=accepted.ticket), task)
    sent = _reported(partial(deliver, done=done), task)
    return replace(sent, run=done.run, record_digest=done.record_digest)


def _admit(task: AnyTask) -> None:
    try:
        task.admit()
    except AlreadyAnswered as answer:
        # The job that opened the pull request may have died before it could say so.
        if task.may_write:
            text = f"**Patchwarden has answered this** in <{answer.url}>. {answer.remedy}"
            _status(task).write(text, unless_it_holds=f"<{answer.url}>")
        raise


def _reported(stage: Callable[[AnyTask], Report], task: AnyTask) -> Report:
    try:
        return stage(task)
    except AlreadyAnswered as answer:
        return replace(Report.of(answer), pull_request_url=answer.url)
    except Exception as error:
        return Report.of(explain(error))


def _status(task: AnyTask) -> StatusComment:
    return StatusComment(task.job.github, task.target())
