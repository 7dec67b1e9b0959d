"""How far a review has come, saved after every step so that a killed run loses nothing."""

from collections.abc import Callable, Iterable

from patchwarden.errors import PatchwardenError
from patchwarden.records.review import Done, Plan, ReviewTask, TaskResult


class Progress:
    def __init__(self, plan: Plan, key: Callable[[ReviewTask], str], earlier: Done) -> None:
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

    def end(self, task: ReviewTask, ending: TaskResult | PatchwardenError) -> None:
        if isinstance(ending, TaskResult):
            self._answers[task.id] = ending
            self._update(task, status="done")
        else:
            self._update(task, status="failed", note=ending.message)

    def stop(self, why: PatchwardenError) -> None:
        for task in self.plan.tasks:
            if task.status == "pending":
                self._update(task, note=f"The review stopped first. {why.message}")

    def answered(self) -> Iterable[tuple[ReviewTask, TaskResult]]:
        """In the plan's order, whatever the order in which they ended."""
        return [(t, self._answers[t.id]) for t in self._tasks.values() if t.id in self._answers]

    def _update(self, task: ReviewTask, **fields: str) -> None:
        self._tasks[task.id] = task.model_copy(update=fields)
