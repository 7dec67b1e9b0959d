name: Patchwarden
on: # zizmor: ignore[dangerous-triggers] Only a sender with write permission starts a run.
  issues: {types: [labeled]}
  issue_comment: {types: [created]}
  push: {branches: [main]} # These two only warm the cache.
  schedule: [{cron: "17 4 * * *"}]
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
