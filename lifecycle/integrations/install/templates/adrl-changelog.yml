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
      pull-requests: read
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.ref }}
          fetch-depth: 0
%INSTALL%
      - name: Update the changelog
        working-directory: %ROOT%
        env:
          GITHUB_TOKEN: ${{ github.token }}
          CHANGELOG: %CHANGELOG%
        run: |
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          for attempt in 1 2 3 4 5; do
            git fetch --quiet origin "$GITHUB_REF"
            git reset --quiet --hard FETCH_HEAD
            references=$(adrl changelog update --branch "$GITHUB_REF_NAME" --references)
            if [ -z "$references" ]; then
              exit 0
            fi
            git --literal-pathspecs add -- "$CHANGELOG"
            git commit --quiet -m "Update the changelog for $references (run $GITHUB_RUN_ID)"
            if git push --quiet origin "HEAD:$GITHUB_REF"; then
              exit 0
            fi
            # Another push came first. Entries are derived, so start again from its commit.
            sleep "$((attempt - 1))"
          done
          echo "::error::The changelog could not be pushed. May this workflow push to the branch?"
          exit 1
