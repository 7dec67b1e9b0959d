"""Taking a model's wishes into the plan. They can add and hasten, but never remove."""

from collections.abc import Iterable

from patchwarden.records.review import LEVELS, ReviewTask, TaskRequest
from patchwarden.review.plan import arranged, task_id


def refined(tasks: Iterable[ReviewTask], wishes: Iterable[TaskRequest]) -> tuple[ReviewTask, ...]:
    by_id = {task.id: task for task in tasks}
    by_file = {task.file_path: task for task in by_id.values()}
    for wish in wishes:
        if (sibling := by_file.get(wish.path.removeprefix("/"))) is None:
            continue
        name = task_id(wish.review_type, sibling.file_path)
        if name not in by_id:
            new = {"id": name, "review_type": wish.review_type, "reason": "the model asked for it"}
            by_id[name] = sibling.model_copy(update={**new, "priority": wish.priority})
        elif LEVELS.index(wish.priority) < LEVELS.index(by_id[name].priority):
            by_id[name] = by_id[name].model_copy(update={"priority": wish.priority})
    return arranged(by_id.values())
