# Also set `fix_failed_runs = true` under [github] in .github/patchwarden.toml.
name: Patchwarden, failed CI
on: # zizmor: ignore[dangerous-triggers] Only the default branch's own commits are ever run.
  workflow_run:
    workflows: [CI]
    types: [completed]
permissions: {}
jobs:
  patchwarden:
    uses: <owner>/<repo>/.github/workflows/patchwarden.yml@<commit>
    permissions: {actions: read, contents: write, issues: write, pull-requests: write}
    with:
      model: anthropic:claude-sonnet-5-5
      delivery: github
    secrets:
      api-key: ${{ secrets.ANTHROPIC_API_KEY }}
