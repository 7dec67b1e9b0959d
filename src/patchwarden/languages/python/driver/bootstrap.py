"""Make the virtual environment, and put the driver into it: bootstrap.py FOLDER [--inherit]."""

from __future__ import annotations

import shutil
import site
import subprocess
import sys
from pathlib import Path


def main(folder: str, inherit: str = "") -> None:
    """With `inherit`, the environment also sees the image's own packages."""
    subprocess.run(["uv", "venv", "--seed", "--python", sys.executable, folder], check=True)
    packages = next(Path(folder).glob("lib/*/site-packages"))
    shutil.copytree(Path(__file__).parent, packages / "_patchwarden")
    # An editable install puts the tree on the path early enough for its own to be run.
    (packages / "sitecustomize.py").touch()
    if inherit:
        lines = [f"import site; site.addsitedir({path!r})\n" for path in site.getsitepackages()]
        (packages / "zz-image.pth").write_text("".join(lines))


if __name__ == "__main__":
    main(*sys.argv[1:])
