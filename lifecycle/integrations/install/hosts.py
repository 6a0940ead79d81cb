"""The agent hosts that adrl can be installed for, and where each keeps its project settings."""

import os
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Final, NamedTuple

from lifecycle.core.errors import BadInput
from lifecycle.project.files import read_text
from lifecycle.project.workspace import Workspace


class Host(NamedTuple):
    name: str
    title: str
    #: The MCP server's settings, and the key of the table of servers there.
    server_file: str
    server_key: str
    #: Empty if the host is told about adrl in AGENTS.md instead.
    hooks_file: str
    #: If any of these exists, the project uses the host.
    signs: tuple[str, ...]

    def server_file_in(self, root: Path) -> str:
        with_comments = f"{self.server_file}c"
        is_preferred = self.name == "opencode" and (root / with_comments).exists()
        return with_comments if is_preferred else self.server_file

    @property
    def takes_comments(self) -> bool:
        """Whether the host reads JSON with comments."""
        return self.name in ("gemini", "opencode", "vscode")


_GEMINI: Final = ".gemini/settings.json"
HOSTS: Final = {
    host.name: host
    for host in (
        Host("claude", "Claude Code", ".mcp.json", "mcpServers", ".claude/settings.json", (".",)),
        Host("cursor", "Cursor", ".cursor/mcp.json", "mcpServers", "", (".cursor",)),
        Host(
            "codex", "Codex", ".codex/config.toml", "mcp_servers", ".codex/hooks.json", (".codex",)
        ),
        Host("gemini", "Gemini CLI", _GEMINI, "mcpServers", _GEMINI, (".gemini",)),
        Host(
            "opencode",
            "opencode",
            "opencode.json",
            "mcp",
            ".opencode/plugins/adrl.js",
            (".opencode", "opencode.json", "opencode.jsonc"),
        ),
        # Most projects with a .vscode folder use no agent there.
        Host(
            "vscode",
            "VS Code",
            ".vscode/mcp.json",
            "servers",
            ".github/hooks/adrl.json",
            (".vscode/mcp.json",),
        ),
    )
}
CLAUDE_LOCAL: Final = ".claude/settings.local.json"


def hosts_in_use(workspace: Workspace) -> list[Host]:
    """Claude Code, and each other host that has settings in the project."""
    return [h for h in HOSTS.values() if any((workspace.root / sign).exists() for sign in h.signs)]


def codex_trust_problem(workspace: Workspace) -> str:
    """Empty if the user's own Codex config trusts the project."""
    config = Path(os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex"), "config.toml")
    git = workspace.git
    places = [workspace.root, *([git.top, git.main_top] if git else [])]
    with suppress(BadInput, tomllib.TOMLDecodeError, AttributeError):
        projects = tomllib.loads(read_text(config)).get("projects", {})
        levels = {os.path.realpath(place): entry for place, entry in projects.items()}
        entries = [levels[str(place)] for place in places if str(place) in levels]
        if entries and entries[0].get("trust_level") == "trusted":
            return ""
    return "Codex ignores .codex/ in a project that it does not trust, and does not trust this one."
