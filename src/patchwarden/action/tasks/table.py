"""Which task answers which trigger."""

from typing import Any

from patchwarden.action.tasks.approve import ApproveTask
from patchwarden.action.tasks.check import CheckTask
from patchwarden.action.tasks.diagnose import DiagnoseTask
from patchwarden.action.tasks.failed_run import FailedRunTask
from patchwarden.action.tasks.fix import FixTask
from patchwarden.action.tasks.help import HelpTask
from patchwarden.action.tasks.review import ReviewTask
from patchwarden.action.tasks.revise import ReviseTask
from patchwarden.action.tasks.task import Task
from patchwarden.action.triggers import (
    Check,
    Decide,
    Diagnose,
    FailedRun,
    Fix,
    Help,
    Review,
    Revise,
    Trigger,
)

TASKS: dict[type[Trigger], type[Task[Any]]] = {
    Fix: FixTask,
    Decide: ApproveTask,
    Diagnose: DiagnoseTask,
    Revise: ReviseTask,
    FailedRun: FailedRunTask,
    Check: CheckTask,
    Review: ReviewTask,
    Help: HelpTask,
}
