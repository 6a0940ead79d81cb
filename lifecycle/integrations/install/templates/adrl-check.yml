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
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
%INSTALL%
      - name: Check the records
        working-directory: %ROOT%
        run: adrl check --base "origin/$GITHUB_BASE_REF"
