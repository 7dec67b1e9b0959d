# Each issue gets its own gate, work and delivery, on runners of its own.
name: Patchwarden, many issues
on:
  workflow_dispatch:
    inputs:
      issues:
        description: Issue numbers, with commas between them
        required: true
permissions: {}
jobs:
  patchwarden:
    strategy:
      fail-fast: false
      matrix:
        issue: ${{ fromJSON(format('[{0}]', inputs.issues)) }}
    uses: <owner>/<repo>/.github/workflows/patchwarden.yml@<commit>
    permissions: {actions: read, contents: write, issues: write, pull-requests: write}
    with:
      issues: ${{ format('{0}', matrix.issue) }}
      model: anthropic:claude-sonnet-5-5
      delivery: github
    secrets:
      api-key: ${{ secrets.ANTHROPIC_API_KEY }}
