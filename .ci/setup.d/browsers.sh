# shellcheck shell=bash
# Firefox with its driver, and axe-core, for the site's tests.
if ! command -v firefox-esr >/dev/null; then
  as_root=()
  [ "$(id -u)" -eq 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends firefox-esr >/dev/null
fi
if [ ! -x .tools/geckodriver/bin/geckodriver ]; then
  micromamba create -q -y -p "$PWD/.tools/geckodriver" -c conda-forge geckodriver
fi
if [ ! -f .tools/axe/node_modules/axe-core/axe.min.js ]; then
  npm install --silent --no-package-lock --prefix .tools/axe axe-core@4.14.1
fi
ADRL_TEST_FIREFOX="$(command -v firefox-esr)"
export ADRL_TEST_FIREFOX
export ADRL_TEST_GECKODRIVER="$PWD/.tools/geckodriver/bin/geckodriver"
export ADRL_TEST_AXE="$PWD/.tools/axe/node_modules/axe-core/axe.min.js"
