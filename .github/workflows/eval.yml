name: Evaluate

on:
  workflow_dispatch:
    inputs:
      model:
        description: The model, as PROVIDER:NAME. Its key must be a secret of the usual name.
        required: true
      suite:
        description: The diagnosis cases, or fixes of real bugs.
        type: choice
        options: [diagnosis, fixes]
      max-cost:
        description: US dollars for each case.
        default: "2"
      base-url:
        description: The provider's endpoint, for a compatible server.

permissions: {}

concurrency:
  group: eval-${{ inputs.suite }}-${{ inputs.model }}

jobs:
  shard:
    name: Shard ${{ matrix.shard }}
    runs-on: ubuntu-24.04
    timeout-minutes: 300
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
        with:
          python-version: "3.12"
          activate-environment: true
          enable-cache: false
      - name: Install
        run: |
          uv pip install --require-hashes --requirement requirements/dev.txt
          uv pip install --no-deps --no-build-isolation .
      - name: Fetch the real bugs
        if: inputs.suite == 'fixes'
        run: python benchmarks/make_dataset.py "$RUNNER_TEMP/bugs"
      - name: Resume from an earlier attempt
        if: github.run_attempt != '1'
        continue-on-error: true
        uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: scores-${{ matrix.shard }}
          path: ${{ runner.temp }}/scores
      - name: Evaluate
        env:
          PATCHWARDEN_MODEL: ${{ inputs.model }}
          PATCHWARDEN_BASE_URL: ${{ inputs.base-url }}
          PATCHWARDEN_MAX_COST: ${{ inputs.max-cost }}
          PATCHWARDEN_DATA_SET: ${{ inputs.suite == 'fixes' && format('{0}/bugs', runner.temp) || '' }}
          PATCHWARDEN_SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
          # A worker gets only its own provider's key. An environment would be a second step to set up.
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }} # zizmor: ignore[secrets-outside-env]
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }} # zizmor: ignore[secrets-outside-env]
          GOOGLE_API_KEY: ${{ secrets.GOOGLE_API_KEY }} # zizmor: ignore[secrets-outside-env]
        run: exec patchwarden eval run --out "$RUNNER_TEMP/scores" --runs "$RUNNER_TEMP/runs"
      - name: Keep the scores
        if: always()
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: scores-${{ matrix.shard }}
          path: ${{ runner.temp }}/scores
          overwrite: true
      - name: Keep the run records
        if: always()
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: runs-${{ matrix.shard }}-${{ github.run_attempt }}
          path: ${{ runner.temp }}/runs

  report:
    name: Report
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
        with:
          python-version: "3.12"
          activate-environment: true
          enable-cache: false
      - name: Install
        run: |
          uv pip install --require-hashes --requirement requirements/dev.txt
          uv pip install --no-deps --no-build-isolation .
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: scores-*
          path: ${{ runner.temp }}/scores
      - name: Merge the shards
        shell: bash
        run: patchwarden eval report "$RUNNER_TEMP/scores" | tee --append "$GITHUB_STEP_SUMMARY"
