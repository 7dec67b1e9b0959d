name: Patchwarden
on: # zizmor: ignore[dangerous-triggers] Only a sender with write permission starts a run.
  issues: {types: [labeled]}
  issue_comment: {types: [created]}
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
