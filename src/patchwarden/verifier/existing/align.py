"""Finding the old statements among the new."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

Statement = TypeVar("Statement")


def align(
    old: Sequence[Statement], new: Sequence[Statement], *keys: Callable[[Statement], str]
) -> Iterator[int | None]:
    """Yield the place of each old statement, in order, by the first key that finds one.

    Unlike difflib, this takes linear time whatever the input.
    """
    places: dict[tuple[object, str], deque[int]] = defaultdict(deque)
    for index, statement in enumerate(new):
        for key in keys:
            places[key, key(statement)].append(index)
    position = 0
    for statement in old:
        for key in keys:
            queue = places[key, key(statement)]
            while queue and queue[0] < position:
                queue.popleft()
            if queue:
                position = queue[0] + 1
                yield queue[0]
                break
        else:
            yield None
