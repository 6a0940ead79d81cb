# shellcheck shell=bash
# Chromium for the site's browser tests, and Graphviz to parse what `adrl diagram` prints.
if ! command -v chromium >/dev/null || ! command -v dot >/dev/null; then
  as_root=()
  [ "$(id -u)" -eq 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends chromium graphviz >/dev/null
fi
ADRL_TEST_CHROMIUM="$(command -v chromium)"
export ADRL_TEST_CHROMIUM
