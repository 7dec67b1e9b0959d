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
    # This only saves starting a runner. The Action asks GitHub whether the sender may write.
    if: >-
      github.event_name == 'workflow_dispatch'
      || startsWith(github.event.label.name, 'patchwarden')
      || contains(github.event.comment.body, '/patchwarden')
    runs-on: ubuntu-latest
    permissions: {actions: read, contents: write, issues: write, pull-requests: write}
    # A queue for each sender, so that a stranger's comment displaces no waiting run.
    concurrency:
      group: patchwarden-${{ github.event.issue.number || inputs.issues }}-${{ github.actor }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      # Apart, since one that the job's token cannot read must not end the job.
      - name: Check out the submodules
        if: hashFiles('.gitmodules') != ''
        continue-on-error: true
        uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          submodules: recursive
      - uses: <owner>/<repo>@<commit>
        with:
          model: anthropic:claude-sonnet-5-5
          api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          delivery: github
