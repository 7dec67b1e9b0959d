"""The controller's own Git directory, which borrows the objects of the user's checkout.

The checkout is only ever asked where its objects are and what a name resolves to. Everything else
happens here, where its hooks, filters and configuration do not exist.
"""

import base64
import os
import re
import shutil
import threading
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from patchwarden.errors import GitHubError, InvalidInput, UnusablePatch
from patchwarden.host.git import GitFailed, git, start_git

FILE, EXECUTABLE, SYMLINK, SUBMODULE = "100644", "100755", "120000", "160000"

# Text is diffed as text and every file is exported, whatever the tree's own attributes say.
_ATTRIBUTES = "* !diff -filter -export-ignore -export-subst\n"
_DIFF_OPTIONS = ("-r", "--no-renames", "--no-ext-diff", "--no-textconv")
_HUNK = re.compile(rb"^@@ -(\d+),?(\d*) \+(\d+),?(\d*) @@", re.M)
_DISK_FAILURE = re.compile(
    r"no space left|out of diskspace|quota exceeded|write error|unable to (write|create)", re.I
)

_ORIGIN = "refs/remotes/origin/"
_NETWORK = ("HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy", "GIT_SSL_CAINFO", "SSL_CERT_FILE")


class Entry(NamedTuple):
    """A file in a tree."""

    mode: str
    blob: str
    size: int = 0


class Repository:
    """Reads and builds trees. Safe to use from several threads."""

    def __init__(self, checkout: Path, folder: Path) -> None:
        """Borrow the objects of `checkout`, keeping all that is new in the empty `folder`."""
        self.checkout = checkout
        self.folder = folder
        self._listings: dict[str, Mapping[str, Entry]] = {}
        object_format, objects, shallow, self.prefix = self._locate()
        """`prefix` is the way from the top of the repository to `checkout`: "" or "sub/"."""
        git(folder, "init", "--quiet", "--bare", "--template=", f"--object-format={object_format}")
        (folder / "objects/info/alternates").write_bytes(os.fsencode(objects) + b"\n")
        (folder / "info").mkdir(exist_ok=True)
        (folder / "info/attributes").write_text(_ATTRIBUTES)
        if Path(shallow).is_file():
            shutil.copyfile(shallow, folder / "shallow")

    def _locate(self) -> list[str]:
        if not self.checkout.is_dir():
            raise InvalidInput(
                f"There is no folder {self.checkout}.", "Point --repo at a Git repository."
            )
        try:
            answer = git(
                self.checkout,
                *("rev-parse", "--show-object-format", "--path-format=absolute"),
                *("--git-path", "objects", "--git-path", "shallow", "--show-prefix"),
            )
        except GitFailed as error:
            raise InvalidInput(
                f"{self.checkout} is not a Git repository ({error.said}).",
                "Point --repo at one, or run `git init` there and commit.",
            ) from error
        return [*os.fsdecode(answer).split("\n"), ""][:4]

    def git(
        self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None
    ) -> bytes:
        """Run Git in the controller's directory."""
        return git(self.folder, *arguments, stdin=stdin, env=env)

    def resolve(self, name: str) -> str:
        """Return the commit that a ref of the checkout names, or that an id in either does."""
        for folder in (self.checkout, self.folder):
            with suppress(GitFailed):
                found = git(
                    folder, "rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}"
                )
                return found.decode().strip()
        if name == "HEAD":
            raise InvalidInput(f"{self.checkout} has no commit.", "Commit your files first.")
        raise InvalidInput(
            f"{self.checkout} has no commit named {name!r}.", "Check the name, or fetch it."
        )

    def branch(self) -> str | None:
        """Return the checkout's branch; when it is detached, its remote's default branch."""
        return self._head("refs/heads/", "HEAD") or self._head(_ORIGIN, f"{_ORIGIN}HEAD")

    def default_branch(self) -> str:
        return self._head(_ORIGIN, f"{_ORIGIN}HEAD") or self.branch() or "main"

    def _head(self, prefix: str, ref: str) -> str | None:
        with suppress(GitFailed):
            found = git(self.checkout, "symbolic-ref", "--quiet", ref)
            return found.decode(errors="replace").rstrip("\n").removeprefix(prefix)
        return None

    def origin(self) -> str:
        """Return the address that the checkout was cloned from; empty if it has none."""
        with suppress(GitFailed):
            return os.fsdecode(git(self.checkout, "config", "remote.origin.url")).strip()
        return ""

    @property
    def is_shallow(self) -> bool:
        return (self.folder / "shallow").exists()

    def tree_of(self, commit: str) -> str:
        return self.git("rev-parse", "--verify", f"{commit}^{{tree}}").decode().strip()

    def merge_base(self, one: str, other: str) -> str | None:
        try:
            return self.git("merge-base", one, other).decode().strip()
        except GitFailed:
            return None

    def files(self, tree: str) -> Mapping[str, Entry]:
        """Return every file of a tree, by path."""
        if tree not in self._listings:
            listing = {}
            for line in self.git("ls-tree", "-r", "-z", "--long", tree).split(b"\0")[:-1]:
                facts, _, path = line.partition(b"\t")
                mode, _, blob, size = facts.decode().split()
                if size == "BAD":
                    raise GitFailed("ls-tree", f"the content of {os.fsdecode(path)!r} is missing")
                listing[os.fsdecode(path)] = Entry(mode, blob, 0 if size == "-" else int(size))
            self._listings[tree] = listing
        return self._listings[tree]

    def read(self, tree: str, path: str) -> bytes | None:
        """Return a regular file's bytes, or None if the tree has no such file."""
        entry = self.files(tree).get(path)
        return self.blob(entry.blob) if entry and entry.mode in (FILE, EXECUTABLE) else None

    def blob(self, blob: str) -> bytes:
        return self.git("cat-file", "blob", blob)

    def blobs(self, blobs: Iterable[str]) -> Iterator[bytes]:
        """Yield the content of many blobs in order, holding one at a time."""
        wanted = list(blobs)
        with start_git(self.folder, "cat-file", "--batch", "--buffer") as process:
            requests, answers = process.stdin, process.stdout
            assert requests and answers

            def ask() -> None:
                with suppress(OSError, ValueError), requests:
                    requests.write("".join(f"{blob}\n" for blob in wanted).encode())

            threading.Thread(target=ask, daemon=True).start()
            try:
                for blob in wanted:
                    header = answers.readline().split()
                    if len(header) != 3:
                        raise GitFailed("cat-file", f"object {blob} is missing")
                    yield answers.read(int(header[2]))
                    answers.read(1)
            finally:
                process.kill()

    def store(self, content: bytes) -> str:
        """Keep bytes exactly as they are, and return their blob id."""
        answer = self.git("hash-object", "-w", "--no-filters", "--stdin", stdin=content)
        return answer.decode().strip()

    def edit(self, tree: str, edits: Mapping[str, Entry | None]) -> str:
        """Return the tree with these files set, or removed where the entry is None."""
        if not edits:
            return tree
        gone = Entry("0", "0" * len(tree))
        # Removals go first, so that a file can give way to a folder of its name.
        ordered = sorted(edits.items(), key=lambda item: item[1] is not None)
        lines = [f"{(e or gone).mode} {(e or gone).blob}\t{path}\0" for path, e in ordered]
        with self._index(tree) as env:
            arguments = ("update-index", "-z", "--add", "--replace", "--index-info")
            with start_git(self.folder, *arguments, env=env) as process:
                _, said = process.communicate(os.fsencode("".join(lines)))
            # Git only warns about a name such as ".git/x", and leaves it out.
            if said.startswith(b"Ignoring path"):
                raise UnusablePatch(
                    f"Git refuses a path: {said.decode(errors='replace').strip()}.",
                    "Write only ordinary files inside the repository.",
                )
            if process.returncode != 0:
                raise GitFailed("update-index", said.decode(errors="replace").strip())
            return self.git("write-tree", env=env).decode().strip()

    def apply(self, tree: str, patch: bytes, *options: str) -> str:
        """Return the tree that a patch makes of another."""
        with self._index(tree) as env:
            try:
                self.git("apply", "--cached", "--whitespace=nowarn", *options, stdin=patch, env=env)
                return self.git("write-tree", env=env).decode().strip()
            except GitFailed as error:
                if _DISK_FAILURE.search(error.said):
                    raise
                raise UnusablePatch(
                    f"Git cannot apply the patch: {error.said[:600]}.",
                    "Make it with `git diff` against this commit, inside the repository.",
                ) from error

    def differences(self, old: str, new: str) -> dict[str, tuple[Entry | None, Entry | None]]:
        """Return each path that differs between two trees, with its entry in both (no sizes)."""
        fields = self.git("diff-tree", *_DIFF_OPTIONS, "--raw", "-z", old, new).split(b"\0")
        found = {}
        for facts, path in zip(fields[0:-1:2], fields[1::2], strict=True):
            old_mode, new_mode, old_blob, new_blob, _ = facts.decode().lstrip(":").split()
            found[os.fsdecode(path)] = (
                Entry(old_mode, old_blob) if int(old_mode) else None,
                Entry(new_mode, new_blob) if int(new_mode) else None,
            )
        return found

    def diff(self, old: str, new: str) -> bytes:
        """Return a patch that `git apply` turns from one tree into the other."""
        return self.git("diff-tree", *_DIFF_OPTIONS, "--patch", "--binary", old, new)

    def hunks(self, old: str, new: str) -> list[tuple[slice, slice]]:
        """Return each run of changed lines between two blobs: in the old one, and in the new."""
        diff = self.git("diff", *_DIFF_OPTIONS, "--unified=0", old, new)
        return [(_span(*found[:2]), _span(*found[2:])) for found in _HUNK.findall(diff)]

    def archive(self, tree: str, target: Path) -> None:
        """Write a tar of what a checkout would hold: line ends follow the tree's attributes."""
        self.git("-c", "tar.umask=022", "archive", "--format=tar", f"--output={target}", tree)

    @contextmanager
    def _index(self, tree: str) -> Iterator[dict[str, str]]:
        index = self.folder / f"index-{uuid.uuid4().hex}"
        env = {"GIT_INDEX_FILE": str(index)}
        try:
            self.git("read-tree", tree, env=env)
            yield env
        finally:
            index.unlink(missing_ok=True)


def _span(line: bytes, length: bytes) -> slice:
    # An empty range names the line before it.
    count = int(length or 1)
    start = int(line) - bool(count)
    return slice(start, start + count)


def fetch(
    repository: Repository,
    url: str,
    token: str,
    *names: str,
    history: bool = True,
    anew: bool = False,
) -> None:
    """Fetch refs or commits. `url` is the repository's address.

    `anew` is for a partial clone, which has commits without the content of their files.
    """
    env = {name: os.environ[name] for name in _NETWORK if name in os.environ}
    env["GIT_ALLOW_PROTOCOL"] = "https:http:file"
    if token:
        # In the environment, where other users cannot read it; and for our own repository only.
        login = base64.b64encode(f"x-access-token:{token}".encode()).decode()
        env |= {
            "GIT_CONFIG_COUNT": "1",
            "GIT_CONFIG_KEY_0": f"http.{url}.extraHeader",
            "GIT_CONFIG_VALUE_0": f"Authorization: Basic {login}",
        }
    deepen = ["--unshallow"] if repository.is_shallow else []
    options = [*(deepen if history else ["--depth=1"]), *(["--refetch"] if anew else [])]
    # A checkout that was cloned from a mirror on this machine is completed from there.
    origin = repository.origin()
    source = origin if origin.startswith(("/", "file://")) else url
    try:
        repository.git("fetch", "--quiet", "--no-tags", *options, "--", source, *names, env=env)
    except GitFailed as error:
        raise GitHubError(
            f"Cannot fetch {', '.join(names)}: {error.said}",
            "Give the job `contents: read`, or check out with `fetch-depth: 0` and with neither "
            "`filter` nor `sparse-checkout`.",
        ) from error
