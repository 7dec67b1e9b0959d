"""Which task answers which trigger."""

from typing import Any

from patchwarden.action.tasks.check import CheckTask
from patchwarden.action.tasks.failed_run import FailedRunTask
from patchwarden.action.tasks.fix import FixTask
from patchwarden.action.tasks.revise import ReviseTask
from patchwarden.action.tasks.task import Task
from patchwarden.action.triggers import Check, FailedRun, Fix, Revise, Trigger

TASKS: dict[type[Trigger], type[Task[Any]]] = {
    Fix: FixTask,
    Revise: ReviseTask,
    FailedRun: FailedRunTask,
    Check: CheckTask,
}
