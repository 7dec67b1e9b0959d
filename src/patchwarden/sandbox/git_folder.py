"""The `.git` of a container's tree: one commit of exactly that tree, and nothing else.

It is made here, once for each tree, so a container neither needs Git nor spends time on it. Only
the ids depend on the tree: there is no parent, remote or stray object to tell base from patch.
"""

import hashlib
import tarfile
import time
import zlib
from io import BytesIO
from pathlib import Path

from patchwarden.host.repository import Repository
from patchwarden.languages.places import TOOLS, TREE

_GENERATED = f"{TOOLS}/generated.gitignore"

IGNORE_GENERATED = f"""git -c core.quotePath=false ls-files -o --directory --exclude-standard |
sed 's/[][*?]/\\\\&/g; s,^,/,' >>{_GENERATED}"""
"""Shell code for the end of preparation: what that left in the tree is to be no change."""
REFRESH = f"[ -e {TREE}/.git/large ] || git -C {TREE} update-index -q --refresh >/dev/null 2>&1\n"
"""A line of shell that gives the index the files' times, which Git's plumbing takes on trust."""

_WHO = "Patchwarden <patchwarden@localhost> 1577880000 +0000"
# A tree is unpacked anew for each run, which keeps only the sizes and times of its files.
_CONFIG = f"""[core]
\trepositoryformatversion = {{version}}
\tfilemode = true
\tbare = false
\tcheckStat = minimal
\ttrustctime = false
\texcludesFile = {_GENERATED}
"""


def add_git_folder(tar: Path, repository: Repository, tree: str, with_content: bool) -> None:
    """Append `.git` to a tar. Without content, `status` and `log` work, but `diff` may not."""
    parts = tar.with_suffix(".git")
    parts.mkdir(exist_ok=True)
    repository.git("read-tree", tree, env={"GIT_INDEX_FILE": str(parts / "index")})
    folders = b"" if with_content else repository.git("ls-tree", "-r", "-d", "-z", tree)
    entries = [line.split()[1:3] for line in folders.split(b"\0") if line]
    wanted = [tree.encode(), *(name for kind, name in entries if kind == b"tree")]
    options = ["--quiet", "--window=0", "--compression=1", *["--revs"] * with_content]
    said = repository.git(
        "pack-objects", *options, str(parts / "pack"), stdin=b"\n".join(wanted) + b"\n"
    )
    pack = f"pack-{said.decode().strip()}"
    contents = {
        **_skeleton(tree),
        **({} if with_content else {"large": b""}),
        "index": (parts / "index").read_bytes(),
        **{f"objects/pack/{file.name}": file.read_bytes() for file in parts.glob(f"{pack}.*")},
    }
    with tarfile.open(tar, "a", format=tarfile.GNU_FORMAT) as archive:
        for name, content in contents.items():
            member = tarfile.TarInfo(f".git/{name}")
            member.size, member.mtime = len(content), int(time.time())
            archive.addfile(member, BytesIO(content))


def _skeleton(tree: str) -> dict[str, bytes]:
    algorithm = "sha1" if len(tree) == 40 else "sha256"
    text = f"tree {tree}\nauthor {_WHO}\ncommitter {_WHO}\n\nInitial commit\n"
    stored = f"commit {len(text)}\0{text}".encode()
    commit = hashlib.new(algorithm, stored, usedforsecurity=False).hexdigest()
    config = _CONFIG.format(version=int(algorithm != "sha1"))
    if algorithm != "sha1":
        config += f"[extensions]\n\tobjectformat = {algorithm}\n"
    return {
        "HEAD": b"ref: refs/heads/main\n",
        "config": config.encode(),
        "info/exclude": b"__pycache__/\n.patchwarden-*\n",
        "refs/heads/main": f"{commit}\n".encode(),
        f"objects/{commit[:2]}/{commit[2:]}": zlib.compress(stored),
    }
