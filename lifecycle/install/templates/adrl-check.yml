# Written by `adrl install github`.
name: Decision records

on:
  pull_request:
  # Without this, a required check would hold up a merge queue for ever.
  merge_group:

permissions:
  contents: read

concurrency:
  group: adrl-check-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read
      actions: read
      security-events: write
    env:
      QUEUE_BASE: ${{ github.event.merge_group.base_sha }}
      # The review is advice, so it is not paid for again in the queue. A fork gets no secret.
      REVIEW: ${{ github.event_name == 'pull_request' && secrets.OPENAI_API_KEY != '' && vars.ADRL_LLM_MODEL != '' }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
%INSTALL%
      - name: Check the records
        working-directory: %ROOT%
        run: adrl check --base "${QUEUE_BASE:-origin/$GITHUB_BASE_REF}"
      - name: Have a model review the change
        if: ${{ !cancelled() && env.REVIEW == 'true' }}
        # Its findings are stored for the steps below, which alone can fail the check.
        continue-on-error: true
        timeout-minutes: 6
        working-directory: %ROOT%
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          OPENAI_BASE_URL: ${{ vars.OPENAI_BASE_URL }}
          ADRL_LLM_MODEL: ${{ vars.ADRL_LLM_MODEL }}
        run: adrl assist run --kind review --base "origin/$GITHUB_BASE_REF"
      - name: Report on the code
        if: ${{ !cancelled() }}
        working-directory: %ROOT%
        run: |
          adrl enforce --base "${QUEUE_BASE:-origin/$GITHUB_BASE_REF}" --format markdown >>"$GITHUB_STEP_SUMMARY" || true
          adrl enforce --base "${QUEUE_BASE:-origin/$GITHUB_BASE_REF}" --format sarif >"$RUNNER_TEMP/adrl.sarif" || true
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() && github.event_name == 'pull_request' }}
        # A private repository may have no code scanning.
        continue-on-error: true
        with:
          sarif_file: ${{ runner.temp }}/adrl.sarif
          category: adrl
      - name: Enforce the decisions
        if: ${{ !cancelled() }}
        working-directory: %ROOT%
        run: adrl enforce --base "${QUEUE_BASE:-origin/$GITHUB_BASE_REF}"
