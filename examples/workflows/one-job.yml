# For Enterprise Server, or a GitHub App's token. One process holds both the key and the token.
name: Patchwarden
on: # zizmor: ignore[dangerous-triggers] Only a sender with write permission starts a run.
  issues: {types: [labeled]}
  issue_comment: {types: [created]}
  workflow_dispatch:
    inputs:
      issues:
        description: Issue numbers, with commas between them
        required: true
permissions: {}
jobs:
  patchwarden:
    # Keeps other labels, and strangers' comments, out of the queue. The Action decides.
    if: >-
      github.event_name == 'workflow_dispatch'
      || startsWith(github.event.label.name, 'patchwarden')
      || (startsWith(github.event.comment.body, '/patchwarden')
      && contains(fromJSON('["OWNER", "MEMBER", "COLLABORATOR"]'), github.event.comment.author_association))
    runs-on: ubuntu-latest
    permissions: {actions: read, contents: write, issues: write, pull-requests: write}
    concurrency:
      group: patchwarden-${{ github.event.issue.number || inputs.issues }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: <owner>/<repo>@<commit>
        with:
          model: anthropic:claude-sonnet-5-5
          api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          delivery: github
