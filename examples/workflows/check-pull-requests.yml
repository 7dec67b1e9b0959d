# No model and no key. A fork's pull request gets the verdict in the summary alone.
# A pull request also meets any tests that an examiner has written for the issue that it closes.
name: Patchwarden check
on: pull_request
permissions: {}
jobs:
  check:
    runs-on: ubuntu-latest
    permissions: {contents: read, issues: read, pull-requests: write}
    concurrency:
      group: patchwarden-check-${{ github.event.number }}
      cancel-in-progress: true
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
          delivery: github
