"""The agent hosts that adrl can be installed for, and the command by which they start it."""

import os
import re
import shlex
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Final, NamedTuple

from lifecycle.core.errors import BadInput
from lifecycle.project.files import read_text
from lifecycle.project.workspace import Workspace

_GEMINI: Final = ".gemini/settings.json"
CLAUDE_LOCAL: Final = ".claude/settings.local.json"

_PLAIN: Final = re.compile(r"[\w@%+=:,./-]+")
_SHELL_SYNTAX: Final = re.compile(r"\$\(|&&|[`;|<>]")
_VARIABLE: Final = re.compile(r"\$\{?[A-Za-z_]")


class Host(NamedTuple):
    name: str
    title: str
    #: The MCP server's settings, and the key of the table of servers there.
    server_file: str
    server_key: str
    hooks_file: str
    #: If any of these exists, the project uses the host.
    signs: tuple[str, ...]
    #: What the user must do before the host reads these files.
    next_step: str

    def server_file_in(self, root: Path) -> str:
        with_comments = f"{self.server_file}c"
        is_preferred = self.name == "opencode" and (root / with_comments).exists()
        return with_comments if is_preferred else self.server_file

    @property
    def skill_file(self) -> str:
        return f"{'.claude' if self.name == 'claude' else '.agents'}/skills/adrl/SKILL.md"

    @property
    def takes_comments(self) -> bool:
        """Whether the host reads JSON with comments."""
        return self.name in ("gemini", "opencode", "vscode")


HOSTS: Final = {
    host.name: host
    for host in (
        Host(
            "claude",
            "Claude Code",
            ".mcp.json",
            "mcpServers",
            ".claude/settings.json",
            (".claude", "CLAUDE.md"),
            "Start `claude`, and approve the MCP server if it asks.",
        ),
        Host(
            "cursor",
            "Cursor",
            ".cursor/mcp.json",
            "mcpServers",
            ".cursor/hooks.json",
            (".cursor", ".cursorrules"),
            "In Cursor, enable the MCP server and open a new chat.",
        ),
        Host(
            "codex",
            "Codex",
            ".codex/config.toml",
            "mcp_servers",
            ".codex/hooks.json",
            (".codex",),
            "Start `codex`, and trust the new or changed hooks in `/hooks`.",
        ),
        Host(
            "gemini",
            "Gemini CLI",
            _GEMINI,
            "mcpServers",
            _GEMINI,
            (".gemini", "GEMINI.md"),
            "Start `gemini`, and trust the folder.",
        ),
        Host(
            "opencode",
            "opencode",
            "opencode.json",
            "mcp",
            ".opencode/plugins/adrl.js",
            (".opencode", "opencode.json", "opencode.jsonc"),
            "Restart `opencode`.",
        ),
        # Most projects with a .vscode folder use no agent there.
        Host(
            "vscode",
            "VS Code",
            ".vscode/mcp.json",
            "servers",
            ".github/hooks/adrl.json",
            (".vscode/mcp.json", ".github/copilot-instructions.md"),
            "In VS Code, trust the MCP server and open a new chat.",
        ),
    )
}


def hosts_in_use(workspace: Workspace, *always: str) -> list[Host]:
    """The hosts that the project shows signs of, and those that are named."""
    return [
        host
        for host in HOSTS.values()
        if host.name in always or any((workspace.root / sign).exists() for sign in host.signs)
    ]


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


class ShellText(str):
    """A launcher that only a shell can read, such as `cd tools && uv run adrl`."""


def launcher_words(text: str) -> list[str]:
    """The path of an existing program stays one word, even with spaces and without quotes."""
    pieces = text.strip().split(" ")
    for count in range(len(pieces), 0, -1):
        if os.path.isfile(os.path.expanduser(path := " ".join(pieces[:count]))):
            return [path, *_split(" ".join(pieces[count:]))]
    return [ShellText(text)] if _SHELL_SYNTAX.search(text) else _split(text) or ["adrl"]


def shell_line(words: Sequence[str]) -> str:
    """Quoted so that only `~` and variables, such as $CLAUDE_PROJECT_DIR, are expanded."""
    return " ".join(map(_quoted, words))


def as_arguments(words: Sequence[str]) -> list[str]:
    """For a host that starts the command without a shell."""
    if any(isinstance(word, ShellText) for word in words) or re.match(r"\w+=", words[0]):
        return ["sh", "-c", f'{shell_line(words)} "$@"', "sh"]
    return [os.path.expanduser(word) for word in words]


def _split(text: str) -> list[str]:
    try:
        # Doubled, so that a Windows path keeps its backslashes.
        return shlex.split(re.sub(r"\\(?! )", r"\\\\", text) if "'" not in text else text)
    except ValueError as error:
        message = f"The command {text!r} cannot be read: {error}."
        raise BadInput("bad_input", message, 'For example: --command "uv run adrl"') from None


def _quoted(word: str) -> str:
    if isinstance(word, ShellText) or _PLAIN.fullmatch(word):
        return word
    if word.startswith("~/"):
        return f"~/{_quoted(word[2:])}"
    if _VARIABLE.search(word):
        return '"' + re.sub(r'["\\]', r"\\\g<0>", word) + '"'
    return shlex.quote(word)
