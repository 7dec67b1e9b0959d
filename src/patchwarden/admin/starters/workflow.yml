name: Patchwarden
on: # zizmor: ignore[dangerous-triggers] Only a sender with write permission starts a run.
  issues: {types: [labeled]}
  issue_comment: {types: [created]}
  push: {branches: [$branch]} # These two only warm the cache.
  schedule: [{cron: "17 4 * * *"}]
permissions: {}
jobs:
  patchwarden:
    uses: $uses
    permissions: {actions: read, contents: write, issues: write, pull-requests: write}
    with:
      $inputs
      delivery: github
    secrets:
      api-key: ${{ secrets.$key }}
