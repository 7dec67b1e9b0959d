name: Patchwarden
on: # zizmor: ignore[dangerous-triggers] Only a sender with write permission starts a run.
  issues: {types: [labeled]}
  issue_comment: {types: [created]}
permissions: {}
jobs:
  patchwarden:
    uses: patchwarden/patchwarden/.github/workflows/patchwarden.yml@v$version
    permissions: {actions: read, contents: write, issues: write, pull-requests: write}
    with:
      model: $model
      delivery: github
    secrets:
      api-key: ${{ secrets.$key }}
