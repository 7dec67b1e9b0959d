"""Writing runs' folders, and purging them in time. `chain.py` has the format, and reads it."""

import fcntl
import os
import re
import threading
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from pydantic import JsonValue

from patchwarden import __version__
from patchwarden.errors import InvalidInput, PatchwardenError
from patchwarden.host.files import is_full, remove_folder, removed_on_failure, write_atomically
from patchwarden.host.scope import IntentKind
from patchwarden.host.secrets import Secrets
from patchwarden.records.base import R, Record, digest_of, map_text
from patchwarden.runs.chain import HEAD, RECORDS, Intent, Link, Seal, Start, StoredRun, read_chain
from patchwarden.runs.privacy import Privacy

_RUN_NAME = re.compile(r"\d{8}-\d{6}-\d{6}-[0-9a-f]{6}")


BASELINES = "baselines"
BACKTESTS = "backtests"
EXAMS = "exams"
_DAY = 24 * 60 * 60


class RunInUse(InvalidInput):
    """Another command holds the run's folder."""


class RunLog:
    """Appends to one run's chain, from any thread. Every record is made publishable."""

    def __init__(self, folder: Path, secrets: Secrets, stored: StoredRun | None = None) -> None:
        self.folder = folder
        self.head = stored.head if stored else None
        self.sealed_head = stored.sealed_head if stored else None
        self.privacy = Privacy()
        self._count = len(stored.links) if stored else 0
        self._secrets = secrets
        self._lock = threading.Lock()
        self._appended: list[tuple[str, Record]] = []

    def append(
        self,
        kind: str,
        data: Record | Mapping[str, JsonValue],
        files: Mapping[str, bytes] | None = None,
    ) -> None:
        """Add a record, with files that are written exactly as given."""
        plain = self.publishable(kind, data)
        with self._lock:
            for name, content in (files or {}).items():
                write_atomically(self.folder / name, content)
            link = Link(
                number=self._count + 1,
                kind=kind,
                time=datetime.now(UTC),
                previous=self.head,
                sealed=self.sealed_head,
                files={name: digest_of(content) for name, content in (files or {}).items()},
                data=plain,
            )
            content = link.model_dump_json(indent=1).encode() + b"\n"
            digest = digest_of(content)
            record = self.folder / RECORDS / link.file_name(digest)
            # A sealed run with a record that HEAD does not name would never verify again.
            with removed_on_failure([record]):
                write_atomically(record, content)
                if kind == "seal" or self.sealed_head:
                    write_atomically(self.folder / HEAD, f"{digest}\n".encode())
            self._count, self.head = link.number, digest
            if kind == "seal":
                self.sealed_head = digest
            if isinstance(data, Record):
                self._appended.append((kind, data))

    def all(self, kind: str, model: type[R]) -> list[R]:
        """Return what this process has appended of one kind, as it was given."""
        return [data for each, data in self._appended if each == kind and isinstance(data, model)]

    def last(self, kind: str, model: type[R]) -> R | None:
        return next(reversed(self.all(kind, model)), None)

    def publishable(
        self, kind: str, data: Record | Mapping[str, JsonValue]
    ) -> dict[str, JsonValue]:
        """Return a record's fields without secrets, and without what is private of the evidence."""
        plain = data.model_dump(mode="json") if isinstance(data, Record) else data
        public = self.privacy.record(kind, plain)
        return {name: redacted(value, self._secrets) for name, value in public.items()}

    def intend(self, kind: IntentKind, name: str) -> None:
        self.append("intent", Intent(kind=kind, name=name))

    def seal(self, retention_days: int) -> None:
        self.append("seal", Seal(retention_days=retention_days))


def redacted(value: JsonValue, secrets: Secrets) -> JsonValue:
    """Return JSON data without secrets, and without text that UTF-8 cannot hold."""
    return map_text(value, lambda text: secrets.redact(text.encode(errors="replace").decode()))


@contextmanager
def new_run(runs: Path, command: str, owner: str, secrets: Secrets) -> Iterator[RunLog]:
    """Make a run's folder, and hold it so that cleanup leaves it alone."""
    folder = runs / f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{uuid.uuid4().hex[:6]}"
    try:
        runs.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(mode=0o700)
    except OSError as error:
        if is_full(error):
            raise
        raise InvalidInput(
            f"Cannot make a folder in {runs}: {error.strerror}.",
            "Choose another with --runs or PATCHWARDEN_RUNS.",
        ) from error
    with _held(folder):
        log = RunLog(folder, secrets)
        log.append("start", Start(command=command, version=__version__, owner=owner))
        yield log


@contextmanager
def resume_run(folder: Path, secrets: Secrets) -> Iterator[RunLog]:
    """Hold an earlier run, to add successor records. Raises `RunInUse` while it is running."""
    with _held(folder):
        yield RunLog(folder, secrets, read_chain(folder))


def list_runs(runs: Path) -> list[Path]:
    """Return the runs in a folder, oldest first."""
    return sorted(path for path in runs.glob("*") if _RUN_NAME.fullmatch(path.name))


def find_run(name: Path | None, runs: Path) -> Path:
    """Return the run that a path or a name stands for; for None, the latest."""
    if name is None:
        if not (found := list_runs(runs)):
            raise InvalidInput(f"There is no run in {runs}.", "Check --runs.")
        return found[-1]
    return (runs / name if not name.exists() and (runs / name).exists() else name).absolute()


@contextmanager
def _held(folder: Path) -> Iterator[None]:
    # Locking the folder itself adds no file to it, and the lock dies with its process.
    try:
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    except (FileNotFoundError, NotADirectoryError) as error:
        raise InvalidInput(f"{folder} is not a run's folder.", "Name one.") from error
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise RunInUse(f"The run {folder} is in use.", "Wait for it to end.") from error
        yield
    finally:
        os.close(descriptor)


def purge(runs: Path, cache: Path, retention_days: int) -> None:
    """Remove what has expired. Failing to is no reason to fail the run that tried."""
    for folder in list_runs(runs):
        with suppress(OSError, PatchwardenError):
            if _has_expired(folder, retention_days):
                remove_folder(folder)
                folder.with_suffix(".html").unlink(missing_ok=True)
    for path in (p for name in (BASELINES, BACKTESTS, EXAMS) for p in (cache / name).glob("*")):
        with suppress(OSError):
            if _age_in_days(path) > retention_days:
                path.unlink()
    # An upgrade installs the TypeScript worker anew. The latest install stays, however old.
    with suppress(OSError):
        installs = sorted(filter(Path.is_dir, (cache / "workers").glob("*")), key=_age_in_days)
        for folder in installs[1:]:
            if _age_in_days(folder) > retention_days:
                remove_folder(folder)


def is_due(cache: Path, chore: str) -> bool:
    """Say yes at most once a day, for a chore that is too slow for every run."""
    stamp = cache / f"{chore}.stamp"
    if due := not stamp.exists() or _age_in_days(stamp) > 1:
        with suppress(OSError):
            stamp.touch()
    return due


def _has_expired(folder: Path, retention_days: int) -> bool:
    if (age := _age_in_days(folder)) <= 1:
        return False
    run = read_chain(folder)
    # Runs of several repositories share a folder, so each keeps the retention that it ended with.
    if seal := run.last("seal", Seal):
        return age > seal.retention_days
    # The intents of a run that crashed are the only trace of what it left behind.
    return age > retention_days and run.links[-1].kind == "cleanup"


def _age_in_days(path: Path) -> float:
    return (time.time() - path.stat().st_mtime) / _DAY
