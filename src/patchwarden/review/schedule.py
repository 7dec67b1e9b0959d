"""Working through the plan: the most urgent first, a few at a time, until something stops it."""

from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from functools import partial

from patchwarden.errors import Halted, OutOfTime, PatchwardenError, ProviderError
from patchwarden.records.review import ReviewTask, TaskResult
from patchwarden.review.reviewer import OutOfMoney, Unanswered

BUDGET_SPENT = (OutOfMoney, OutOfTime)
_FAILURES_IN_A_ROW = 3
"""After which the provider is taken to be down."""


@dataclass
class Schedule:
    work: Callable[[ReviewTask], TaskResult]
    spawn: Callable[[Callable[[], TaskResult]], Future[TaskResult]]
    parallel: int
    on_end: Callable[[ReviewTask, TaskResult | PatchwardenError], None]
    """Called as each task is done or has failed, before another starts."""
    cancel: Callable[[], None]
    """Ends the tasks that are running."""
    _stop: PatchwardenError | None = None
    _failures: list[ProviderError] = field(default_factory=list)
    _has_answer: bool = False

    def run(self, tasks: Iterable[ReviewTask]) -> PatchwardenError | None:
        """Return what kept tasks from their turn, if anything did."""
        waiting = {task.id: task for task in tasks}
        unended = set(waiting)
        running: dict[Future[TaskResult], ReviewTask] = {}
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

    def _settle(self, task: ReviewTask, future: Future[TaskResult]) -> None:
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
