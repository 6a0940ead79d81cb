# Written by `adrl install github`.
name: Decision records

on:
  pull_request:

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
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
%INSTALL%
      - name: Check the records
        working-directory: %ROOT%
        run: adrl check --base "origin/$GITHUB_BASE_REF"
      - name: Report on the code
        if: ${{ !cancelled() }}
        working-directory: %ROOT%
        run: |
          adrl enforce --base "origin/$GITHUB_BASE_REF" --format markdown >>"$GITHUB_STEP_SUMMARY" || true
          adrl enforce --base "origin/$GITHUB_BASE_REF" --format sarif >"$RUNNER_TEMP/adrl.sarif" || true
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() }}
        # A private repository may have no code scanning.
        continue-on-error: true
        with:
          sarif_file: ${{ runner.temp }}/adrl.sarif
          category: adrl
      - name: Enforce the decisions
        if: ${{ !cancelled() }}
        working-directory: %ROOT%
        run: adrl enforce --base "origin/$GITHUB_BASE_REF"
