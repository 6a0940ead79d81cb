# shellcheck shell=bash
# The real Claude Code and Codex, which tests/hosts drives against a scripted model.
# ADRL_TEST_ALL_HOSTS=1 adds Gemini CLI and opencode.
hosts="$PWD/.tools/hosts"
packages=(@anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3)
if [ -n "${ADRL_TEST_ALL_HOSTS:-}" ]; then
  packages+=(@google/gemini-cli@0.72.0 opencode-ai@1.19.5)
fi

if [ "$(cat "$hosts/installed" 2>/dev/null)" != "${packages[*]}" ]; then
  mkdir -p "$hosts"
  echo '{"private": true}' >"$hosts/package.json"
  npm install --prefix "$hosts" --silent --no-audit --no-fund --no-package-lock --ignore-scripts \
    "${packages[@]}"
  echo "${packages[*]}" >"$hosts/installed"
fi

# No install script is run, so each program is taken from its platform's package.
modules="$hosts/node_modules"
platform="linux-$(node -p process.arch)"
export ADRL_TEST_CLAUDE="$modules/@anthropic-ai/claude-code-$platform/claude"
ADRL_TEST_CODEX=$(echo "$modules/@openai/codex-$platform"/vendor/*/bin/codex)
export ADRL_TEST_CODEX
if [ -n "${ADRL_TEST_ALL_HOSTS:-}" ]; then
  export ADRL_TEST_GEMINI="$modules/.bin/gemini"
  export ADRL_TEST_OPENCODE="$modules/opencode-$platform/bin/opencode"
fi
