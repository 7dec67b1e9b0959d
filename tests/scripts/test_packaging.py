import shutil
import subprocess
import sys
import tarfile
import zipfile

from tests.support.repos import ROOT, git

STRAY = "src/patchwarden/worker/node_modules/left-pad/index.js"


def build(source, target):
    command = [sys.executable, "-m", "hatchling", "build", "--target", target]
    subprocess.run(command, cwd=source, check=True, capture_output=True)
    return next((source / "dist").iterdir())


def test_a_wheel_built_from_the_sdist_holds_every_tracked_source_file_and_no_other(tmp_path):
    top = ["pyproject.toml", ".gitignore", "README.md", "LICENSE", "THIRD_PARTY_NOTICES.md"]
    tracked = git(ROOT, "ls-files", "-z", "src").strip("\0").split("\0")
    source = tmp_path / "source"
    for name in [*top, *tracked, STRAY]:
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / ("LICENSE" if name == STRAY else name), source / name)

    with tarfile.open(build(source, "sdist")) as sdist:
        assert not [name for name in sdist.getnames() if "node_modules" in name]
        sdist.extraction_filter = getattr(tarfile, "data_filter", None)  # new in Python 3.11.4
        sdist.extractall(tmp_path / "unpacked")
    with zipfile.ZipFile(build(next((tmp_path / "unpacked").iterdir()), "wheel")) as wheel:
        shipped = {f"src/{name}" for name in wheel.namelist() if ".dist-info/" not in name}

    assert shipped == set(tracked)
