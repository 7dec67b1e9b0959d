version: 2
updates:
  - package-ecosystem: github-actions
    directories: [/, /.github/actions/patchwarden]
    schedule:
      interval: weekly
    cooldown:
      default-days: 7
    groups:
      actions:
        patterns: ["*"]

  # One pull request for all the locks, which must agree. If CI refuses it, run scripts/lock.
  - package-ecosystem: pip
    directory: /requirements
    schedule:
      interval: weekly
    cooldown:
      default-days: 7
    groups:
      python:
        patterns: ["*"]

  - package-ecosystem: npm
    directory: /src/patchwarden/worker/typescript
    schedule:
      interval: weekly
    cooldown:
      default-days: 7
    groups:
      typescript-worker:
        patterns: ["*"]
