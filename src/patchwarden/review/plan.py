"""Making the plan by rules. Every changed file gets a task, or a reason why it has none."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass
from posixpath import basename

from patchwarden.config.settings import Settings
from patchwarden.host.path_rules import matches, overruled
from patchwarden.records.review import (
    LEVELS,
    REVIEW_TYPES,
    Level,
    ReviewTask,
    ReviewType,
    SkippedFile,
)
from patchwarden.review import skips
from patchwarden.review.changes import Change, Comparison, lines_of
from patchwarden.review.topics import Topic, topics_of, words_of

_SENSITIVE: Set[Topic] = frozenset(("authentication", "payment", "database"))
_CONFIGURED = "the configuration asks for it"
_TOKENS_OF_ANY_TASK = 1500  # the prompt, and the tools' descriptions
_CHARACTERS_IN_A_TOKEN = 4
_MOST_DEPENDENCIES = 5


@dataclass(frozen=True)
class Planner:
    comparison: Comparison
    base_tree: str
    settings: Settings
    withheld: Mapping[str, str]

    def plan(self) -> tuple[tuple[ReviewTask, ...], tuple[SkippedFile, ...]]:
        changes = list(self.comparison.changes.values())
        repository = self.comparison.repository
        paths = [path for change in changes for path in change.paths]
        marked = skips.by_attributes(repository, self.base_tree, paths)
        reasons = {change.name: self._skip_unread(change, marked) for change in changes}
        to_read = [change for change in changes if not reasons[change.name]]
        tasks: list[ReviewTask] = []
        for change, (old, new) in zip(to_read, self.comparison.contents(to_read), strict=True):
            reasons[change.name] = self._skip_read(change, old, new)
            if not reasons[change.name]:
                tasks += self._tasks(change, _changed_lines(old, new))
        skipped = (SkippedFile(file_path=name, reason=why) for name, why in reasons.items() if why)
        return arranged(tasks), tuple(skipped)

    def _skip_unread(self, change: Change, marked: Mapping[str, str]) -> str | None:
        if change.path in self.withheld:
            return self.withheld[change.path]
        # Moving a file into vendor/ must not hide what else was done to it.
        reasons = [self._skip_path(path, marked) for path in change.paths]
        return reasons[-1] if all(reasons) else skips.for_its_form(change)

    def _skip_path(self, path: str, marked: Mapping[str, str]) -> str | None:
        usual = skips.for_its_path(path) or marked.get(path)
        if overruled(bool(usual), self.settings.review.skip, path):
            return usual or "listed in review.skip"
        return None

    def _skip_read(self, change: Change, old: bytes, new: bytes) -> str | None:
        if skips.is_binary(old, new):
            return "binary"
        stamped = skips.is_stamped(old, new)
        return "generated" if overruled(stamped, self.settings.review.skip, change.path) else None

    def _tasks(self, change: Change, changed: list[str]) -> Iterator[ReviewTask]:
        urgent = any(matches(self.settings.review.critical, path) for path in change.paths)
        size = sum(len(line) + 1 for line in changed)
        for review_type, priority, reason in self._needs(change, changed):
            yield ReviewTask(
                id=task_id(review_type, change.name),
                file_path=change.name,
                review_type=review_type,
                priority="critical" if urgent else priority,
                estimated_tokens=_TOKENS_OF_ANY_TASK + size // _CHARACTERS_IN_A_TOKEN,
                reason=reason,
            )

    def _needs(self, change: Change, changed: list[str]) -> list[tuple[ReviewType, Level, str]]:
        """A renamed file gets what either of its names calls for."""
        rules, layout = self.settings.review, self.settings.layout
        by_path = {path: topics_of(path, changed, layout) for path in change.paths}
        topics = by_path[change.path] | (by_path[change.old_path] & _SENSITIVE)

        def calls_for(some: Set[Topic], patterns: tuple[str, ...]) -> bool:
            return any(overruled(bool(t & some), patterns, path) for path, t in by_path.items())

        sensitive = sorted(topics & _SENSITIVE)
        needs: list[tuple[ReviewType, Level, str]] = []
        if calls_for(_SENSITIVE, rules.security):
            level: Level = "critical" if topics & {"authentication", "payment"} else "high"
            reason = f"{' and '.join(sensitive)} code" if sensitive else _CONFIGURED
            needs.append(("security", level, reason))
        if calls_for({"database"}, rules.performance):
            reason = "the data layer" if "database" in topics else _CONFIGURED
            needs.append(("performance", "medium", reason))
        if "test" in topics:
            needs.append(("test_coverage", "medium", "a test"))
        if not needs and "docs" in topics:
            return [("style", "low", "documentation")]
        return needs or [("style", "medium", "no other rule applies")]


def task_id(review_type: ReviewType, name: str) -> str:
    return f"{review_type}:{name}"


def arranged(tasks: Iterable[ReviewTask]) -> tuple[ReviewTask, ...]:
    """Put the most urgent first, and say what each waits for.

    A file's tasks run one after another, and a test after the code that it is named for. A task
    only ever waits for one before it, so there is no cycle, and nothing urgent is held up.
    """
    last_of_file: dict[str, str] = {}
    code_named: defaultdict[str, list[str]] = defaultdict(list)
    ordered = []
    for task in sorted(tasks, key=_urgency):
        waits = [last_of_file[task.file_path]] if task.file_path in last_of_file else []
        namesakes = code_named[_subject(task.file_path)]
        if task.review_type == "test_coverage":
            waits += namesakes[:_MOST_DEPENDENCIES]
        else:
            namesakes.append(task.id)
        last_of_file[task.file_path] = task.id
        ordered.append(task.model_copy(update={"depends_on": tuple(dict.fromkeys(waits))}))
    return tuple(ordered)


def _urgency(task: ReviewTask) -> tuple[int, int, str]:
    return LEVELS.index(task.priority), REVIEW_TYPES.index(task.review_type), task.file_path


def _subject(path: str) -> str:
    """Return what `money.py`, `test_money.py` and `MoneyTest.java` have in common."""
    words = words_of(basename(path).partition(".")[0])
    return "".join(word for word in words if word not in ("test", "tests", "spec")) or path


def _changed_lines(old: bytes, new: bytes) -> list[str]:
    """Return the lines that came or went. Unlike a diff, this needs no process for each file."""
    before, after = Counter(lines_of(old)), Counter(lines_of(new))
    return [*(after - before).elements(), *(before - after).elements()]
