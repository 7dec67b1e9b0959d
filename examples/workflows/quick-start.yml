name: Patchwarden
on: # zizmor: ignore[dangerous-triggers] Only a sender with write permission starts a run.
  issues: {types: [labeled]}
  issue_comment: {types: [created]}
permissions: {}
jobs:
  patchwarden:
    uses: patchwarden/patchwarden/.github/workflows/patchwarden.yml@v0.1.0
    permissions: {actions: read, contents: write, issues: write, pull-requests: write}
    with:
      model: anthropic:claude-sonnet-4-5
      delivery: github
    secrets:
      api-key: ${{ secrets.ANTHROPIC_API_KEY }}
