"""Reading a patch file, however it was made and saved."""

import email
import re
from contextlib import suppress
from pathlib import Path

from patchwarden.config.settings import Limits
from patchwarden.errors import InvalidInput, UnusablePatch
from patchwarden.host.repository import Repository
from patchwarden.host.text import read_start, to_text

# A patch over `patch_kb` is for policy to refuse. This cap only protects our memory.
_READ_CAP_KB = 64 * 1024
_FILE_HEADER = re.compile(rb"^(?:diff --git [^\n]+\n|--- [^\n]+\n\+\+\+ )", re.M)
_MAIL_START = re.compile(rb"^(?=From [0-9a-f]{40,64} Mon Sep 17 00:00:00 2001\r?$)", re.M)
_MAIL_HEADER = re.compile(rb"From |[A-Z][\w-]*: ")
_CRLF_HEADER = re.compile(rb"^(?:diff --git |@@ -\d+(?:,\d+)? \+\d)[^\n]*\r$", re.M)
_PADDED_HEADER = re.compile(rb"^index [0-9a-f.]+(?: \d{6})? +\r?$", re.M)
_COLOUR = re.compile(rb"\x1b\[[\d;]*m(?:diff|---) ")
_WITH_CONTEXT = re.compile(rb"^@@ [^\n]*\n(?:[-+\\][^\n]*\n)*+ ", re.M)
# What diff says of a difference that it does not show. Git would pass over these lines.
_NOT_SHOWN = re.compile(
    rb"^(?:Only in [^\n]+: |Common subdirectories: [^\n]+/)(?!\.git\r?$)[^\n/]+$"
    rb"|^(?:Binary files|Files|Symbolic links) [^\n]+ differ\r?$"
    rb"|^File [^\n]+ while file [^\n]+",
    re.M,
)
_HOW = "Make it with `git diff --no-color --output=fix.patch`."


def read_patch(path: Path, limits: Limits) -> bytes:
    """Return what `git apply` can take. The lines of the files keep their bytes."""
    content = _in_utf8(_read(path, max(_READ_CAP_KB, 4 * limits.patch_kb)), path)
    if not content.strip():
        raise InvalidInput(f"The patch file {path} is empty.", _HOW)
    mails = _MAIL_START.split(content.lstrip())
    patch = b"".join(_diff_in(mail) for mail in mails)
    if not _FILE_HEADER.search(patch) and not _NOT_SHOWN.search(patch):
        raise InvalidInput(f"The patch file {path} {_why_no_patch(content)}.", _HOW)
    if _PADDED_HEADER.search(patch):
        raise InvalidInput(f"The patch file {path} has had spaces added to its lines.", _HOW)
    if not re.search(rb"(?m)^diff --git ", patch) and (missing := _NOT_SHOWN.search(patch)):
        line = missing[0].decode(errors="replace").strip()[:200]
        raise InvalidInput(
            f'The patch file {path} names a change that it does not hold: "{line}".',
            "Make it with `diff -ruN`, leaving out by `-x` what is no part of the change.",
        )
    return patch


def apply_patch(repository: Repository, tree: str, patch: bytes) -> str:
    """Return the tree that a patch makes, undoing what an editor did to the patch as a whole."""
    converted = bool(_CRLF_HEADER.search(patch))
    if not patch.endswith(b"\n"):
        patch += b"\r\n" if converted else b"\n"
    if converted:  # Git ends its own header lines with LF, so an editor or a shell added CRs.
        patch = patch.replace(b"\r\n", b"\n")
    try:
        return _apply(repository, tree, patch)
    except UnusablePatch as error:
        if b"\r\n" not in patch:
            with suppress(UnusablePatch):
                return _apply(repository, tree, _with_crlf_of_files(repository, tree, patch))
        if re.search(rb"\x1b\[[\d;]*m", patch):
            raise UnusablePatch(f"{error.message} It holds terminal colour codes.", _HOW) from error
        if not converted:
            raise
        raise UnusablePatch(
            f"{error.message} Its own lines end in CRLF, so an editor or a shell has rewritten it.",
            _HOW,
        ) from error


def _apply(repository: Repository, tree: str, patch: bytes) -> str:
    # Without this option Git refuses `-U0`, or puts the added lines at the end of the file.
    by_number = () if _WITH_CONTEXT.search(patch) else ("--unidiff-zero",)
    strip = _folders_to_strip(repository, tree, patch)
    return repository.apply(tree, patch, f"-p{strip}", *by_number)


def _folders_to_strip(repository: Repository, tree: str, patch: bytes) -> int:
    """Return 0 for `diff -u` or `--no-prefix` run at the top, and mostly Git's usual 1."""
    if re.search(rb"^diff --git (\S+) \1$", patch, re.M):
        return 0
    files = repository.files(tree)
    pairs = re.findall(rb'^--- "?([^\t\n"]+)[^\n]*\n\+\+\+ "?([^\t\n"]+)', patch, re.M)
    names: list[list[str]] = [[name.decode(errors="replace") for name in pair] for pair in pairs]
    prefixed = any(old[:2] in ("a/", "/d") and new[:2] in ("b/", "/d") for old, new in names)
    if not prefixed and any(name in files for pair in names for name in pair):
        return 0
    if any(old.partition("/")[2] in files for old, _ in names if old.startswith("a/")):
        return 1
    # Two folders were compared, whose own names are no part of the paths.
    for old, new in names:
        tails = (new[cut.end() :] for cut in re.finditer("/", new))
        shared = (tail for tail in tails if tail in files and old.endswith(f"/{tail}"))
        if old[2:] != new[2:] and (path := next(shared, None)):
            if prefixed and old.count("/") != new.count("/"):
                raise UnusablePatch(
                    f"The patch compares folders of different depth: {old[2:]} and {new[2:]}.",
                    "Put the two folders side by side, and compare them from their parent.",
                )
            return new.count("/") - path.count("/")
    return 1


def _with_crlf_of_files(repository: Repository, tree: str, patch: bytes) -> bytes:
    """Give the CRs back to the hunks of files that end their lines in CRLF."""
    sections = re.split(rb"(?m)^(?=diff )", patch)
    for index, section in enumerate(sections):
        old = re.search(rb"^--- (?:a/)?([^\t\n]+)", section, re.M)
        content = repository.read(tree, old[1].decode(errors="replace")) if old else None
        if content and b"\r\n" in content:
            header, mark, hunks = section.partition(b"\n@@ ")
            hunks = re.sub(rb"(?m)^([ +-][^\n]*?)\r?\n(?!\\)", rb"\1\r\n", hunks)
            sections[index] = header + mark + hunks
    return b"".join(sections)


def _read(path: Path, cap_kb: int) -> bytes:
    content = read_start(path, "patch file", cap_kb * 1024 + 1)
    if len(content) > cap_kb * 1024:
        raise UnusablePatch(
            f"The patch file {path.name} is larger than {cap_kb} KB.", "Keep only the fix in it."
        )
    return content


def _in_utf8(content: bytes, path: Path) -> bytes:
    """The lines of a file in a legacy encoding keep their bytes."""
    try:
        return to_text(content, "surrogateescape").encode(errors="surrogateescape")
    except UnicodeDecodeError as error:
        raise InvalidInput(
            f"The patch file {path} is not valid {error.encoding.upper()}.", _HOW
        ) from error


def _diff_in(mail: bytes) -> bytes:
    """Return a mail's diff without its message, which may quote another. Pass on all else."""
    if not _MAIL_HEADER.match(mail):
        return mail
    if re.search(rb"(?im)^Content-Transfer-Encoding: *(?:base64|quoted-printable)", mail):
        parts = (part.get_payload(decode=True) for part in email.message_from_bytes(mail).walk())
        mail = b"".join(part for part in parts if isinstance(part, bytes))
    divider = re.search(rb"(?m)^---\r?\n", mail)
    has_diff_below = divider and _FILE_HEADER.search(mail, divider.end())
    # In a hunk, "---" is the removal of a line "--", and no summary of the files follows it.
    if divider and has_diff_below and re.match(rb" \S[^\n]* \| +(?:\d|Bin)", mail[divider.end() :]):
        return mail[divider.end() :]
    return mail


def _why_no_patch(content: bytes) -> str:
    if b"\0" in content:
        return "holds NUL bytes: it is binary"
    if _COLOUR.search(content):
        return "holds terminal colour codes"
    if b"\n" not in content.strip() and b"\r" in content.strip():
        return "ends its lines with CR alone"
    return "holds no unified diff"
