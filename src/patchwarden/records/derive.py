"""Making a candidate from a tree: the first step of the proof."""

from patchwarden.errors import UnusablePatch
from patchwarden.host.repository import Entry, Repository
from patchwarden.records.patch import Base, Candidate, Change, Version
from patchwarden.records.settings.layout import Layout


def derive(repository: Repository, base: Base, tree: str, layout: Layout) -> Candidate:
    """Derive the patch with Git, and check that on a fresh base it gives the same tree."""
    changes = []
    for path, (old, new) in repository.differences(base.tree, tree).items():
        if path.encode(errors="replace").decode() != path:
            raise UnusablePatch(f"The path {path!a} is not valid UTF-8.", "Rename the file.")
        changes.append(
            Change(path=path, role=layout.role(path), old=_version(old), new=_version(new))
        )
    diff = repository.diff(base.tree, tree)
    if changes and repository.apply(base.tree, diff) != tree:
        raise UnusablePatch(
            "Applied to the base, the patch does not give the tree that it was derived from.",
            "Change only ordinary files.",
        )
    return Candidate(base=base, tree=tree, changes=tuple(changes), diff=diff)


def _version(entry: Entry | None) -> Version | None:
    return Version(mode=entry.mode, blob=entry.blob) if entry else None
