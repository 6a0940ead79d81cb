"""Writes the Claude Code plugin's manifest, with the hooks that `adrl install claude` writes."""

import json
from pathlib import Path

from lifecycle.install.edits import Settings
from lifecycle.install.hooks import add_hooks
from lifecycle.install.hosts import HOSTS
from lifecycle.version import __version__

MANIFEST = Path(__file__).resolve().parents[1] / ".claude-plugin" / "plugin.json"

_LAUNCHER = "${CLAUDE_PLUGIN_ROOT}/bin/adrl"
_INSTALL_SECONDS = 600


def manifest() -> str:
    settings: Settings = {}
    add_hooks(settings, HOSTS["claude"], MANIFEST.name, ["sh", _LAUNCHER])
    for event, (group,) in settings["hooks"].items():
        (hook,) = group["hooks"]
        hook["command"] = hook["command"].replace("hook claude", "hook claude --plugin")
        if event == "SessionStart":
            # Any command but `hook` installs adrl if it is missing.
            hook["command"] = f'sh "{_LAUNCHER}" --version >/dev/null && {hook["command"]}'
            hook["timeout"] = _INSTALL_SECONDS
    plugin = {
        "name": "adrl",
        "version": __version__,
        "description": "Keeps architecture decisions as ADRs, and checks changes against them.",
        "author": {"name": "The adr-lifecycle contributors"},
        "license": "MIT",
        "skills": "./lifecycle/install/skills/",
        "mcpServers": {"adrl": {"command": "sh", "args": [_LAUNCHER, "mcp", "--propose-only"]}},
        **settings,
    }
    return json.dumps(plugin, indent=2) + "\n"


if __name__ == "__main__":
    MANIFEST.write_text(manifest())
