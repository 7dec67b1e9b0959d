"""Reading a data set, and laying out what a worker may see of a case."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeVar

from patchwarden.config.load import parse_toml, validate
from patchwarden.errors import InvalidInput
from patchwarden.host.git import GitFailed, git
from patchwarden.host.text import read_text
from patchwarden.records.base import Record, digest_of
from patchwarden.records.evaluation import NAME, CaseFile, DataSetId, Manifest

SHIPPED = Path(__file__).with_name("incidents")
_LARGEST_KB = 16384
_COMMITTER = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in (("NAME", "Patchwarden"), ("EMAIL", "eval@example.invalid"))
}

R = TypeVar("R", bound=Record)


class CaseInputs(NamedTuple):
    """A case as the files that a flow is given."""

    repo: Path
    issue: Path
    evidence: tuple[Path, ...]


@dataclass(frozen=True)
class DataSet:
    """The cases with their references, and the files of the project that they share."""

    folder: Path
    id: DataSetId
    files: Mapping[str, str]
    cases: Mapping[str, CaseFile]

    def shard(self, which: str) -> tuple[str, ...]:
        """Return the cases of a shard such as "2/4"."""
        match = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", which)
        if not match or not 1 <= int(match[1]) <= int(match[2]):
            raise InvalidInput(f"There is no shard {which!r}.", "Write I/N, from 1/N to N/N.")
        return self.id.cases[int(match[1]) - 1 :: int(match[2])]

    def lay_out(self, name: str, scratch: Path) -> CaseInputs:
        """Write a case's inputs, and nothing of its reference, into an empty folder."""
        case = self.cases[name]
        (issue,) = _write(scratch, {"issue.md": case.issue})
        evidence = _write(scratch / "evidence", case.evidence)
        if case.repo:
            return CaseInputs(self.folder / case.repo, issue, evidence)
        _write(repo := scratch / "repo", self.files)
        git(repo, "init", "--quiet", "--initial-branch=main")
        git(repo, "add", "--all", "--force")
        git(repo, "commit", "--quiet", "--message=Add the project", env=_COMMITTER)
        return CaseInputs(repo, issue, evidence)


def load(folder: Path) -> DataSet:
    """Read and check a data set. Its digest covers every case and repository."""
    manifest = _read(Manifest, folder / "dataset.toml")
    paths = sorted((folder / "cases").glob("*.toml"))
    if not paths:
        raise InvalidInput(f"The data set {folder} has no case.", "Add cases/NAME.toml.")
    cases, content = {}, [manifest.model_dump_json(exclude_unset=True)]
    for path in paths:
        if not re.fullmatch(NAME, path.stem):
            raise InvalidInput(f"{path} has an unfit name.", "Use a-z, 0-9 and hyphens.")
        case = cases[path.stem] = _read(CaseFile, path)
        if not (case.repo or manifest.files):
            raise InvalidInput(f"{path} has no repository.", "Set repo, or the data set's [files].")
        tree = _tree(folder / case.repo) if case.repo else ""
        content += [path.stem, case.model_dump_json(exclude_unset=True), tree]
    digest = digest_of("\n".join(content).encode())
    known = DataSetId(name=manifest.name, version=manifest.version, digest=digest, cases=(*cases,))
    return DataSet(folder.absolute(), known, manifest.files, cases)


def _read(shape: type[R], path: Path) -> R:
    text = read_text(path, "data set's file", _LARGEST_KB)
    return validate(shape, parse_toml(text, str(path)), str(path))


def _tree(repo: Path) -> str:
    # A plain folder would stand for the repository around it, which may hold the references.
    try:
        if (repo / ".git").exists():
            return git(repo, "rev-parse", "--verify", "HEAD^{tree}").decode()
    except GitFailed as error:
        raise InvalidInput(f"{repo} has no commit.", "Commit its files.") from error
    raise InvalidInput(f"{repo} is not the top of a Git repository.", "Run `git init` there.")


def _write(folder: Path, files: Mapping[str, str]) -> tuple[Path, ...]:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return tuple(folder / name for name in files)
