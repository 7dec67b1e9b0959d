name: Patchwarden
description: Label an issue; get a draft pull request that carries its own proof.
branding:
  icon: shield
  color: green

inputs:
  model:
    description: The model, as PROVIDER:NAME. Without it, `agent.model` from the configuration.
  api-key:
    description: The provider's key. Without it, the provider's usual variable.
  base-url:
    description: The provider's endpoint, for a compatible or self-hosted server.
  delivery:
    description: "`file` sends nothing and shows the result in the summary; `github` sends it."
    default: file
  github-token:
    description: The token that checks the sender, reads the issue, and delivers.
    default: ${{ github.token }}
  label:
    description: The label that asks for a fix. Without it, `patchwarden`.
  kind:
    description: >-
      `fix`, `feature`, `refactor` or `docs`; for a pull request also `dependencies` or `auto`.
      Without it, `auto` for a pull request and `fix` for an issue.
  issues:
    description: For `workflow_dispatch`, issue numbers. Without it, the dispatch's input `issues`.
  config:
    description: The configuration file. Without it, `.github/patchwarden.toml`.
  max-attempts:
    description: Attempts in one run. Without it, `limits.max_attempts`.
  max-cost:
    description: US dollars for one run. Without it, `limits.max_cost`.
  use-cache:
    description: Whether to use GitHub's cache, `true` or `false`. Without it, on hosted runners.
  stage:
    description: >-
      `gate`, `work` or `deliver`, for one job each. Without it, all three.
      `warm` fills the cache, on a schedule or a push to the default branch.
  ticket:
    description: For `work` and `deliver`, the gate's output of this name.
  record-digest:
    description: For `deliver`, the work's output of this name.

outputs:
  outcome:
    description: How it ended, such as `verified`, `exhausted` or `skipped`.
    value: ${{ steps.run.outputs.outcome || steps.install.outputs.outcome }}
  grade:
    description: The verified patch's grade.
    value: ${{ steps.run.outputs.grade }}
  pull-request-url:
    description: The draft pull request.
    value: ${{ steps.run.outputs.pull-request-url }}
  run:
    description: The run's folder on the runner.
    value: ${{ steps.run.outputs.run }}
  record-digest:
    description: The digest of the run's sealed record, for `patchwarden verify --digest`.
    value: ${{ steps.run.outputs.record-digest }}
  ticket:
    description: From `gate`, what the later stages need. Empty if they are not to run.
    value: ${{ steps.run.outputs.ticket }}
  subject:
    description: From `gate`, a name for a concurrency group, such as `issue-12`.
    value: ${{ steps.run.outputs.subject }}

runs:
  using: composite
  steps:
    - name: Install Patchwarden
      id: install
      shell: bash
      env:
        PATCHWARDEN_MODEL: ${{ inputs.model }}
        PATCHWARDEN_LABEL: ${{ inputs.label }}
        PATCHWARDEN_KIND: ${{ inputs.kind }}
        PATCHWARDEN_ISSUES: ${{ inputs.issues }}
        PATCHWARDEN_CONFIG: ${{ inputs.config }}
        PATCHWARDEN_USE_CACHE: ${{ inputs.use-cache }}
        PATCHWARDEN_STAGE: ${{ inputs.stage }}
      run: exec bash "$GITHUB_ACTION_PATH/src/patchwarden/action/install.sh"

    # Without its record, delivery still leaves a comment.
    - name: Download the record
      if: inputs.stage == 'deliver' && inputs.record-digest != ''
      continue-on-error: true
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        name: patchwarden-${{ inputs.record-digest }}
        path: ${{ runner.temp }}/patchwarden-${{ inputs.record-digest }}

    - name: Restore the images
      if: steps.install.outputs.images != ''
      continue-on-error: true
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/patchwarden-cache/images
        key: ${{ steps.install.outputs.images }}newest
        restore-keys: ${{ steps.install.outputs.images }}

    - name: Restore the baselines
      if: steps.install.outputs.baselines != ''
      continue-on-error: true
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/patchwarden-cache/baselines
        key: ${{ steps.install.outputs.baselines }}newest
        restore-keys: |
          ${{ steps.install.outputs.baselines }}${{ steps.install.outputs.commit }}
          ${{ steps.install.outputs.baselines }}

    # Only under `exec` does the signal that cancels a job reach Python.
    - name: Run Patchwarden
      id: run
      shell: bash
      env:
        PYTHON: ${{ steps.install.outputs.python }}
        PATCHWARDEN_MODEL: ${{ inputs.model }}
        PATCHWARDEN_API_KEY: ${{ inputs.api-key }}
        PATCHWARDEN_BASE_URL: ${{ inputs.base-url }}
        PATCHWARDEN_DELIVERY: ${{ inputs.delivery }}
        PATCHWARDEN_GITHUB_TOKEN: ${{ inputs.github-token }}
        PATCHWARDEN_LABEL: ${{ inputs.label }}
        PATCHWARDEN_KIND: ${{ inputs.kind }}
        PATCHWARDEN_ISSUES: ${{ inputs.issues }}
        PATCHWARDEN_CONFIG: ${{ inputs.config }}
        PATCHWARDEN_MAX_ATTEMPTS: ${{ inputs.max-attempts }}
        PATCHWARDEN_MAX_COST: ${{ inputs.max-cost }}
        PATCHWARDEN_USE_CACHE: ${{ inputs.use-cache }}
        PATCHWARDEN_STAGE: ${{ inputs.stage }}
        PATCHWARDEN_TICKET: ${{ inputs.ticket }}
        PATCHWARDEN_RECORD_DIGEST: ${{ inputs.record-digest }}
        PATCHWARDEN_RECORD: ${{ runner.temp }}/patchwarden-${{ inputs.record-digest }}
      run: exec "$PYTHON" -I "$GITHUB_ACTION_PATH/entrypoint.py"

    - name: Save the images
      if: inputs.stage == 'warm' && steps.run.outputs.save-images != ''
      continue-on-error: true
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/patchwarden-cache/images
        key: ${{ steps.run.outputs.save-images }}

    - name: Save the baselines
      if: inputs.stage == 'warm' && steps.run.outputs.save-baselines != ''
      continue-on-error: true
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/patchwarden-cache/baselines
        key: ${{ steps.run.outputs.save-baselines }}

    # Enterprise Server has no such upload, and one job does not need it.
    - name: Upload the record
      if: always() && steps.run.outputs.records != ''
      continue-on-error: ${{ inputs.stage == '' }}
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: patchwarden-${{ steps.run.outputs.record-digest || steps.run.outputs.outcome }}
        path: ${{ steps.run.outputs.records }}
        if-no-files-found: error
