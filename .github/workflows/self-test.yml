# Runs this commit's Action on a real runner, with a scripted model. Nothing is sent to GitHub.
name: Self-test

on:
  push:
    branches: [main]
  pull_request:

permissions: {}

concurrency:
  group: self-test-${{ github.ref }}
  cancel-in-progress: true

jobs:
  action:
    name: ${{ matrix.name }}
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        include:
          - {name: An honest fix is verified, script: honest, expected: verified success}
          - {name: A fix with no test is refused, script: untested, expected: exhausted failure}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Make a project with a bug
        run: |
          cp -R tests/data/verdicts/repo "$RUNNER_TEMP/project"
          cd "$RUNNER_TEMP/project"
          git init --quiet && git add --all
          git -c user.name=Test -c user.email=test@example.invalid commit --quiet --message Start
      - id: patchwarden
        uses: ./ # zizmor: ignore[self-repository] `$/` cannot name an action at the top.
        continue-on-error: true
        env:
          BASH_ENV: ${{ github.workspace }}/tests/action/self_test/labelled.sh
        with:
          model: scripted:tests/action/self_test/${{ matrix.script }}.json
          max-attempts: 1
          github-token: ""
      - name: Compare
        env:
          EXPECTED: ${{ matrix.expected }}
          ACTUAL: ${{ steps.patchwarden.outputs.outcome }} ${{ steps.patchwarden.outcome }}
        run: test "$ACTUAL" = "$EXPECTED"
