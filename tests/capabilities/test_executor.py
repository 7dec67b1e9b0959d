"""Commands on a copy of a tree, and what is taken back from it."""

import pytest

from patchwarden.capabilities.calls import Executor, RolledBack
from patchwarden.records.diagnosis import CapabilityCall
from tests.support.approvals import call_of, promotion
from tests.support.repos import tree_with
from tests.support.runners import PLAIN, prepared

FILES = {
    "gen/old.txt": "old\n",
    "gen/same.txt": "same\n",
    "gen/dos.bat": "one\n",
    "ledger/money.py": "",
    "private.toml": "expected = 1\n",
    ".gitignore": "*.log\nbroken\\\n",
    "gen/.gitignore": "/scratch/\n",
    ".gitattributes": "*.bat eol=crlf\n",
}
PRELUDE = "import os, shutil, socket, sys, time\nfrom pathlib import Path\n"


@pytest.fixture
def run(scope, repository_of, in_use):
    repository = repository_of(PLAIN | FILES)
    made = prepared(scope, repository, ("private.toml",), in_use.driver)
    executor = Executor(repository, made.runner.run_edit)

    def execute(code, check="", **changes):
        """Return what the code changed, with None for a removal."""
        usual = {"max_blast_radius": {"paths": ["/gen/"], "files": 4, "lines": 8}}
        entry = promotion(**usual | {"idempotency": "once"} | changes)
        script = f"{PRELUDE}if '--check' in sys.argv:\n    {check}\n    sys.exit()\n{code}\n"
        tree = tree_with(repository, {"tools/stamp.py": script})
        made = executor.execute(entry.capability, CapabilityCall(**call_of(entry)), tree)
        return {path: repository.read(made, path) for path in repository.differences(tree, made)}

    return execute


def real(*row):
    """Return a row that turns on how a container hands its files back."""
    return pytest.param(*row, marks=pytest.mark.engine)


def write(path, text="x"):
    return f"Path({path!r}).parent.mkdir(exist_ok=True); Path({path!r}).write_text({text!r})\n"


def test_additions_edits_and_removals_come_back_and_litter_does_not(run):
    litter = ("a.log", "gen/scratch/a", "gen/__pycache__/a.pyc", "cache/CACHEDIR.TAG", "cache/a")
    code = "".join(map(write, litter)) + write("gen/same.txt", "same\n")
    code += write("gen/caf\u00e9 new.txt") + write("gen/dos.bat", "one\r\ntwo\r\n")
    code += "os.remove('gen/old.txt')"
    assert run(code, check=write("gen/by-the-check")) == {
        "gen/caf\u00e9 new.txt": b"x",
        "gen/dos.bat": b"one\ntwo\n",
        "gen/old.txt": None,
    }


@pytest.mark.engine
def test_a_file_that_is_moved_into_place_with_an_old_time_is_seen(run):
    code = (
        write("/tmp/a", "new\n")
        + "os.utime('/tmp/a', (1, 1)); shutil.copy2('/tmp/a', 'gen/old.txt')"
    )
    assert run(code) == {"gen/old.txt": b"new\n"}


@pytest.mark.engine
def test_it_has_no_network_no_root_and_no_hidden_file(run):
    facts = "[n for _, n in socket.if_nameindex()], os.getuid() > 0, Path('private.toml').exists()"
    assert run(f"Path('gen/facts').write_text(str([{facts}]))") == {
        "gen/facts": b"[['lo'], True, False]"
    }


@pytest.mark.parametrize(
    ("code", "options", "why"),
    [
        (write("gen/a") + "sys.exit('no template')", {}, "exited with 1.\nno template"),
        ("time.sleep(600)", {"timeout_seconds": 1}, "ran out of time"),
        (write("gen/a") + write("README.md"), {}, "changed 'README.md'"),
        (write("private.toml"), {}, "changed 'private.toml'"),
        ("os.remove('ledger/money.py')", {}, "changed 'ledger/money.py'"),
        ("".join(write(f"gen/{n}") for n in range(5)), {}, "5 files, and may change 4"),
        (write("gen/old.txt", "x\n" * 8), {}, "9 lines, and may change 8"),
        (write("gen/a", "\0"), {}, "binary"),
        (write("gen/a"), {"check": "sys.exit(3)"}, "verification step 1 exited with 3"),
        ("open('gen/a', 'a').write('x')", {"idempotency": "idempotent"}, "second run differs"),
        real("os.symlink('../README.md', 'gen/link')", {}, "not a regular file"),
        real("os.mkfifo('gen/pipe')", {}, "not a regular file"),
        (write("gen/.git/config"), {}, "odd path"),
        (write("gen/a\nb"), {}, "odd path"),
        real("open(b'gen/\\xff', 'w')", {}, "odd path"),
        real("open('gen/a', 'w').truncate(33 << 20)", {}, "more than 32 MB"),
        ("for n in range(2001): open(f'gen/{n}', 'w')", {}, "more than 2000 files"),
    ],
)
def test_a_failure_or_an_excess_is_rolled_back(run, code, options, why):
    with pytest.raises(RolledBack, match=why):
        run(code, **options)
