name: Audit

on:
  schedule:
    - cron: "23 5 * * 1"
  workflow_dispatch:

permissions: {}

concurrency:
  group: audit

jobs:
  locks:
    name: Known vulnerabilities in the locks
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
        with:
          enable-cache: false
      # dev.txt holds every pin of the other Python locks.
      - name: Python
        run: uvx pip-audit --disable-pip --require-hashes --requirement requirements/dev.txt
      - name: npm
        if: ${{ !cancelled() }}
        run: |
          git ls-files 'src/*/package-lock.json' | while read -r lock; do
            npm audit --package-lock-only --prefix "$(dirname "$lock")"
          done

  newest-deepagents:
    name: The newest Deep Agents
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Lift the upper bound and lock again
        run: |
          sed -i -E 's/("deepagents>=[^,"]+),<[^"]+"/\1"/' pyproject.toml
          scripts/lock --upgrade
          grep '^deepagents==' requirements/runtime.txt
      - name: Test the worker
        run: scripts/test --quick -m "not engine" tests/worker tests/attempt
