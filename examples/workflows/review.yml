# Reviews every push to a pull request, and on request. A fork's pull request is reviewed when a
# maintainer comments `/patchwarden review`. Take out the first four types to review only on request.
name: Patchwarden review
on: # zizmor: ignore[dangerous-triggers] Only a sender with write permission starts a run.
  pull_request: {types: [opened, reopened, synchronize, ready_for_review, labeled]}
  issue_comment: {types: [created]}
permissions: {}
jobs:
  review:
    if: github.event_name == 'pull_request' || contains(github.event.comment.body, '/patchwarden review')
    uses: <owner>/<repo>/.github/workflows/patchwarden.yml@<commit>
    permissions: {actions: read, contents: write, issues: write, pull-requests: write}
    with:
      model: anthropic:claude-sonnet-5-5
      delivery: github
    secrets:
      api-key: ${{ secrets.ANTHROPIC_API_KEY }}
