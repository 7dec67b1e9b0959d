"""The Action's program: it reads PATCHWARDEN_<INPUT> and the runner's GITHUB_* variables."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).resolve().parent / "src"))
    from patchwarden.action.main import main

    sys.exit(main())
