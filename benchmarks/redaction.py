"""How many credentials redaction misses, and how many ordinary lines it damages.

usage: redaction.py CREDSWEEPER LOGHUB [--tuning]

The folders are checkouts of Samsung/CredSweeper and logpai/loghub. A hash of each file's or
package's name puts it in the tuning half or the held-out half. Only the tuning half's mistakes are
ever printed. detect-secrets, and Kingfisher if it is on PATH, get the same lines.
"""

import argparse
import functools
import hashlib
import json
import re
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path

from detect_secrets.core.scan import scan_file
from detect_secrets.settings import default_settings

from patchwarden.host.secrets import Secrets
from patchwarden.issues.redaction import redact

NO_CREDENTIAL = re.compile(r"UUID|Bucket|Domain|Salt|Nonce|App ID|PEM|Multi|JWK")
NEAR_MISS = re.compile(r"passw|secret|token|credential|auth|key", re.I)
LINES_OF_A_PACKAGE = 100


def is_tuning(name):
    return hashlib.sha256(name.encode()).digest()[0] % 2 == 0


def credentials(checkout):
    """Yield (source, line, value) for what CredSweeper expects to find on a single line."""
    for found in json.loads((checkout / "tests/data/output.json").read_bytes()):
        if not NO_CREDENTIAL.search(found["rule"]):
            for place in found["line_data_list"]:
                if place["value"] in place["line"] and "\n" not in place["line"]:
                    yield Path(place["path"]).name, place["line"], place["value"]


def logs(checkout):
    for path in sorted(checkout.glob("*/*_2k.log")):
        for line in path.read_text(errors="replace").splitlines():
            yield path.name, line, None


def code():
    """Yield lines, such as a traceback quotes, that speak of credentials."""
    for package in sorted(Path(sysconfig.get_path("purelib")).iterdir()):
        lines = {
            line
            for path in package.glob("**/*.py")
            for line in path.read_text(errors="replace").splitlines()
            if NEAR_MISS.search(line) and len(line) < 200
        }
        shuffled = sorted(lines, key=lambda line: hashlib.sha256(line.encode()).digest())
        for line in shuffled[:LINES_OF_A_PACKAGE]:
            yield package.name, line, None


def patchwarden(lines):
    return [redact(line, Secrets()) for line in lines]


def scanner(scan):
    """Make a redactor of a function from a file to (line number, value) pairs."""

    @functools.wraps(scan)
    def redacted(lines):
        lines = list(lines)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "evidence.log")
            path.write_text("\n".join(lines) + "\n")
            for number, value in scan(path):
                lines[number - 1] = lines[number - 1].replace(value, "[redacted]")
        return lines

    return redacted


@scanner
def detect_secrets(path):
    with default_settings() as settings:
        # This filter would send each key to its vendor.
        settings.disable_filters(
            "detect_secrets.filters.common.is_ignored_due_to_verification_policies"
        )
        return [(found.line_number, found.secret_value) for found in scan_file(str(path))]


@scanner
def kingfisher(path):
    offline = ["--no-validate", "--no-update-check"]
    command = ["kingfisher", "scan", path, *offline, "--no-dedup", "-c", "low", "-f", "jsonl"]
    printed = subprocess.run(command, capture_output=True).stdout
    found = [row["finding"] for row in map(json.loads, printed.splitlines()) if "finding" in row]
    return [(each["line"], each["snippet"]) for each in found]


def patchwarden_and_kingfisher(lines):
    return patchwarden(kingfisher(lines))


def is_wrong(line, value, result):
    """A credential is missed if eight characters in a row, or all of a shorter one, remain."""
    if value is None:
        return result.count("[redacted]") > line.count("[redacted]")
    elsewhere = line.replace(value, "\n")
    parts = {value[start : start + 8] for start in range(max(1, len(value) - 7))}
    return any(part in result and part not in elsewhere for part in parts)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("credsweeper", type=Path)
    parser.add_argument("loghub", type=Path)
    parser.add_argument("--tuning", action="store_true")
    given = parser.parse_args()
    tools = [patchwarden]
    if not given.tuning:
        tools.append(detect_secrets)
        if shutil.which("kingfisher"):
            tools += [kingfisher, patchwarden_and_kingfisher]
    sets = {
        "credentials missed": credentials(given.credsweeper),
        "log lines damaged": logs(given.loghub),
        "code lines damaged": code(),
    }
    for name, rows in sets.items():
        cases = list(dict.fromkeys(row[1:] for row in rows if is_tuning(row[0]) == given.tuning))
        for tool in tools:
            results = zip(cases, tool([line for line, _ in cases]), strict=True)
            wrong = [(case[0], result) for case, result in results if is_wrong(*case, result)]
            print(f"{tool.__name__}: {len(wrong)} of {len(cases)} {name}", flush=True)
            for line, result in wrong if given.tuning else ():
                print(f"  {line.strip()[:200]}\n    {result.strip()[:200]}")


if __name__ == "__main__":
    main()
