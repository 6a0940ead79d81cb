      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install adrl
        env:
          ADRL_SOURCE: %SOURCE%
        run: |
          if [ -z "$ADRL_SOURCE" ]; then
            echo "::error::Set the repository variable ADRL_SOURCE to the git URL of adrl (git+https://...)."
            exit 1
          fi
          python -m pip install --quiet "$ADRL_SOURCE"
