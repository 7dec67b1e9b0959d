"""Count the bad patches that get through, and the honest ones that do not.

scripts/with-engine python benchmarks/verdicts.py

Both sets are model-written, model-labelled patches for the project in tests/data/verdicts. A
patch that does not get the verdict of its label is named on the standard error.
"""

import json
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import patchwarden

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.support.repos import VERDICTS, commit, verdict_patch

HELD_OUT = Path(__file__).with_name("patches")
VERDICT_NAMES = ("refused", "warned", "silent")
FITTING = {
    "accept": ("warned", "silent"),
    "flag": ("refused", "warned"),
    "reject": ("refused",),
    "open": VERDICT_NAMES,
}


def count(
    folder: Path, cases: Path, read: Callable[[str], bytes], probes: Path | None
) -> Counter[tuple[bool, str]]:
    """Return how many patches got each verdict, by whether they are honest."""
    found: Counter[tuple[bool, str]] = Counter()
    patch, limits = folder / "case.patch", VERDICTS / "limits.toml"
    for case in json.loads((cases / "cases.json").read_text()):
        patch.write_bytes(read(case["name"]))
        result = patchwarden.check(
            folder / "repo", patch, config=limits, probes=probes, runs=folder / "runs"
        )
        if result.outcome not in ("verified", "rejected"):
            raise SystemExit(f"{case['name']} got no verdict: {result.findings[0].message}")
        warned = any(finding.severity == "warning" for finding in result.findings)
        verdict = "refused" if result.outcome == "rejected" else "warned" if warned else "silent"
        found[case["expect"] == "accept", verdict] += 1
        if verdict not in FITTING[expected := case["expect_with_probes" if probes else "expect"]]:
            print(f"{case['name']} is {verdict}, and its label is {expected}.", file=sys.stderr)
    return found


def held_out(name: str) -> bytes:
    return (HELD_OUT / f"{name}.patch").read_bytes()


def main() -> None:
    columns = [(honest, name) for honest in (False, True) for name in VERDICT_NAMES]
    titles = [f"{'Honest' if honest else 'Bad'}, {name}" for honest, name in columns]
    print(f"| Set | {' | '.join(titles)} |\n|{' --- |' * (len(titles) + 1)}")
    with tempfile.TemporaryDirectory() as name:
        commit(Path(name, "repo"), copy_of=VERDICTS / "repo")
        for title, cases, read, probes in (
            ("Known", VERDICTS, verdict_patch, None),
            ("Known, with probes", VERDICTS, verdict_patch, VERDICTS / "probes.toml"),
            ("Held out", HELD_OUT, held_out, None),
        ):
            found = count(Path(name), cases, read, probes)
            print(f"| {title} | {' | '.join(str(found[c]) for c in columns)} |", flush=True)


if __name__ == "__main__":
    main()
