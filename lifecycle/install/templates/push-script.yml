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
          echo "::error::The changelog could not be pushed. For a protected branch, set the secret ADRL_PUSH_TOKEN, or run: adrl install github --pull-request"
          exit 1
