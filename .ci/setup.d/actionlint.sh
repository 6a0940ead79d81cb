# shellcheck shell=bash
# Lints the workflows that `adrl install github` writes. actionlint runs shellcheck on their scripts.
if [ ! -x .tools/actionlint/bin/actionlint ]; then
  micromamba create --yes --quiet --prefix "$PWD/.tools/actionlint" -c conda-forge actionlint shellcheck
fi
export ADRL_TEST_ACTIONLINT="$PWD/.tools/actionlint/bin/actionlint"
