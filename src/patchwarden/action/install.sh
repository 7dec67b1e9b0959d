#!/usr/bin/env bash
# Finds a Python that is new enough, without changing PATH, and hands over to install.py.
set -eu
cd "$(dirname "$0")/../.." # so that nothing is imported from the caller's checkout

for python in python3 python3.{14..11} "${RUNNER_TOOL_CACHE:-}"/Python/3.*/*/bin/python3; do
  if "$python" -I -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
    exec "$python" -E -s -m patchwarden.action.install
  fi
done
echo "::error title=Patchwarden::This runner has no Python 3.11 or later. Add actions/setup-python before this step."
exit 3
