          references=$(adrl changelog update --branch "$GITHUB_REF_NAME" --references)
          if [ -z "$references" ]; then
            exit 0
          fi
          git --literal-pathspecs add -- "$CHANGELOG"
          git commit --quiet -m "Update the changelog for $references (run $GITHUB_RUN_ID)"
          # Entries are derived, so each run replaces the branch of the one open pull request.
          head="adrl-changelog/$GITHUB_REF_NAME"
          git push --quiet --force origin "HEAD:refs/heads/$head"
          open=$(gh pr list --head "$head" --state open --json number --jq length)
          if [ "$open" = 0 ]; then
            gh pr create --base "$GITHUB_REF_NAME" --head "$head" \
              --title "Update the changelog" --body "Written by adrl from the branch's history."
          fi
