      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install adrl
        env:
          ADRL_SOURCE: %SOURCE%
          # A private source needs one of these two secrets.
          ADRL_SOURCE_TOKEN: ${{ secrets.ADRL_SOURCE_TOKEN }}
          ADRL_SOURCE_SSH_KEY: ${{ secrets.ADRL_SOURCE_SSH_KEY }}
          ADRL_SOURCE_KNOWN_HOSTS: ${{ vars.ADRL_SOURCE_KNOWN_HOSTS }}
        run: |
          if [ -z "$ADRL_SOURCE" ]; then
            echo "::error::No source for adrl. Run: adrl install github --source git+https://... (a fork's pull request cannot read the variable ADRL_SOURCE)."
            exit 1
          fi
          if [ -n "$ADRL_SOURCE_TOKEN" ]; then
            host="${ADRL_SOURCE#*://}"
            export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="credential.https://${host%%/*}.helper"
            export GIT_CONFIG_VALUE_0="!echo username=x-access-token; echo \"password=\$ADRL_SOURCE_TOKEN\"; :"
          fi
          if [ -n "$ADRL_SOURCE_SSH_KEY" ]; then
            if [ -z "$ADRL_SOURCE_KNOWN_HOSTS" ]; then
              echo "::error::Set the repository variable ADRL_SOURCE_KNOWN_HOSTS to the SSH host's lines from your known_hosts file."
              exit 1
            fi
            key=$(mktemp) hosts=$(mktemp)
            trap 'rm -f "$key" "$hosts"' EXIT
            printf '%s\n' "$ADRL_SOURCE_KNOWN_HOSTS" >"$hosts"
            printf '%s\n' "$ADRL_SOURCE_SSH_KEY" >"$key"
            export GIT_SSH_COMMAND="ssh -i '$key' -o IdentitiesOnly=yes -o StrictHostKeyChecking=yes -o UserKnownHostsFile='$hosts'"
          fi
          package="$ADRL_SOURCE"
          if [ "${REVIEW:-}" = true ]; then
            case "$package" in
              *://*) package="adr-lifecycle[llm] @ $package" ;;
              *) package="${package}[llm]" ;;
            esac
          fi
          if ! python -m pip install --quiet "$package"; then
            echo "::error::Cannot install adrl. A private source needs the secret ADRL_SOURCE_TOKEN or ADRL_SOURCE_SSH_KEY."
            exit 1
          fi
