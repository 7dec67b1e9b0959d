"""Working through the plan, so that a run that is stopped or killed loses no answer."""

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from patchwarden.errors import Halted, OutOfTime, PatchwardenError, ProviderError
from patchwarden.records.review import Plan, PlannedTask, TaskResult
from patchwarden.review.reviewer import OutOfMoney, Unanswered
from patchwarden.runs.chain import RECORDS, read_chain
from patchwarden.runs.store import list_runs

Done = Mapping[str, TaskResult]
"""Answers, by key."""

BUDGET_SPENT = (OutOfMoney, OutOfTime)
_FAILURES_IN_A_ROW = 3
"""After which the provider is taken to be down."""


FINISHED = "finished"
"""The kind of record that holds one answer."""


@dataclass
class Schedule:
    """Runs tasks, the most urgent first and a few at a time, until something stops it."""

    work: Callable[[PlannedTask], TaskResult]
    spawn: Callable[[Callable[[], TaskResult]], Future[TaskResult]]
    parallel: int
    on_end: Callable[[PlannedTask, TaskResult | PatchwardenError], None]
    """Called as each task is done or has failed, before another starts."""
    cancel: Callable[[], None]
    """Ends the tasks that are running."""
    _stop: PatchwardenError | None = None
    _failures: list[ProviderError] = field(default_factory=list)
    _has_answer: bool = False

    def run(self, tasks: Iterable[PlannedTask]) -> PatchwardenError | None:
        """Return what kept tasks from their turn, if anything did."""
        waiting = {task.id: task for task in tasks}
        unended = set(waiting)
        running: dict[Future[TaskResult], PlannedTask] = {}
        while running or (waiting and not self._stop):
            ready = (task for task in waiting.values() if unended.isdisjoint(task.depends_on))
            if not self._stop and len(running) < self.parallel and (task := next(ready, None)):
                running[self.spawn(partial(self.work, waiting.pop(task.id)))] = task
                continue
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                task = running.pop(future)
                unended.remove(task.id)
                self._settle(task, future)
        if self._failures and not self._has_answer:
            return self._stop or self._failures[-1]
        return self._stop

    def _settle(self, task: PlannedTask, future: Future[TaskResult]) -> None:
        try:
            finished = future.result()
        except Unanswered as error:
            self.on_end(task, error)
        except ProviderError as error:
            self.on_end(task, error)
            self._failures.append(error)
            if len(self._failures) >= _FAILURES_IN_A_ROW:
                self._stop = self._stop or error
        except Halted as error:
            self._stop = error
            self.cancel()
        except PatchwardenError as error:
            self._stop = self._stop or error
        else:
            self._failures, self._has_answer = [], True
            self.on_end(task, finished)


class ReviewProgress:
    """The status and the answer of each task, starting from those that earlier runs paid for."""

    def __init__(self, plan: Plan, key: Callable[[PlannedTask], str], earlier: Done) -> None:
        self._plan = plan
        self._tasks = {task.id: task for task in plan.tasks}
        self._answers: dict[str, TaskResult] = {}
        for task in plan.tasks:
            if answer := earlier.get(key(task)):
                self._answers[task.id] = answer
                self._update(task, status="done", note="An earlier run did it.")

    @property
    def plan(self) -> Plan:
        return self._plan.model_copy(update={"tasks": tuple(self._tasks.values())})

    def end(self, task: PlannedTask, ending: TaskResult | PatchwardenError) -> None:
        if isinstance(ending, TaskResult):
            self._answers[task.id] = ending
            self._update(task, status="done")
        else:
            self._update(task, status="failed", note=ending.message)

    def stop(self, why: PatchwardenError) -> None:
        for task in self.plan.tasks:
            if task.status == "pending":
                self._update(task, note=f"The review stopped first. {why.message}")

    def answered(self) -> Iterable[tuple[PlannedTask, TaskResult]]:
        """In the plan's order, whatever the order in which they ended."""
        return [(t, self._answers[t.id]) for t in self._tasks.values() if t.id in self._answers]

    def _update(self, task: PlannedTask, **fields: str) -> None:
        self._tasks[task.id] = task.model_copy(update=fields)


def recall(runs: Path) -> dict[str, TaskResult]:
    """Return answers by key. A run that does not verify gives none, so its work is done again."""
    found: dict[str, TaskResult] = {}
    for folder in list_runs(runs):
        with suppress(OSError, PatchwardenError):
            if any((folder / RECORDS).glob(f"*-{FINISHED}-*.json")):
                found |= {each.key: each for each in read_chain(folder).all(FINISHED, TaskResult)}
    return found
