# Written by `adrl install github`.
name: Changelog

on:
  push:
    branches: %BRANCHES%

permissions:
  contents: read

# A newer run replaces one that is waiting, so each run adds all that the changelog lacks.
concurrency:
  group: adrl-changelog-${{ github.ref }}
  cancel-in-progress: false

jobs:
  changelog:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: write
      pull-requests: %PULLS%
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.ref }}
          fetch-depth: 0
          # The secret is for a protected branch, which the workflow's own token may not push to.
          token: ${{ secrets.ADRL_PUSH_TOKEN || github.token }}
%INSTALL%
      - name: Update the changelog
        working-directory: %ROOT%
        env:
          GITHUB_TOKEN: ${{ secrets.ADRL_PUSH_TOKEN || github.token }}
          CHANGELOG: %CHANGELOG%
        run: |
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
%PUBLISH%
