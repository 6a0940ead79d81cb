"""The server's entry in the project settings of Claude Code, Cursor and Codex."""

import tomllib
from collections.abc import Sequence
from typing import Final

from lifecycle.integrations.install.edits import Edit, text_edit
from lifecycle.integrations.install.json_settings import Settings, edited, put, table_at
from lifecycle.integrations.install.refusal import unparsable
from lifecycle.project.workspace import Workspace

CLIENTS: Final = {
    "claude": ".mcp.json",
    "cursor": ".cursor/mcp.json",
    "codex": ".codex/config.toml",
}

_SERVER: Final = "adrl"
_DEFAULT_COMMAND: Final = ("adrl", "mcp")
_FIRST_KEYS: Final[dict[str, Settings]] = {
    "claude": {"type": "stdio"},
    # Cursor does not promise to start a server in the project.
    "cursor": {"env": {"ADRL_ROOT": "${workspaceFolder}"}},
    "codex": {},
}


def clients_in_use(workspace: Workspace) -> list[str]:
    """Claude Code, and each other client that has a folder in the project."""
    return [name for name, file in CLIENTS.items() if (workspace.root / file).parent.is_dir()]


def server_change(
    workspace: Workspace, client: str, *, command: Sequence[str] = (), remove: bool = False
) -> Edit:
    """An entry that is there already keeps the user's edits; `command` replaces how it starts."""
    name = CLIENTS[client]
    key = "mcp_servers" if client == "codex" else "mcpServers"
    program, *arguments = command or _DEFAULT_COMMAND

    def edit(settings: Settings) -> None:
        servers = table_at(settings, key, name)
        had_servers = bool(servers)
        if remove:
            servers.pop(_SERVER, None)
        elif command or _SERVER not in servers:
            entry = table_at(servers, _SERVER, name) or _FIRST_KEYS[client]
            servers[_SERVER] = entry | {"command": program, "args": arguments}
        put(settings, key, servers, was_filled=had_servers)

    def edit_toml(text: str) -> str:
        try:
            settings = tomllib.loads(text)
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise unparsable(name, f"it is not valid TOML ({error})") from None
        before = table_at(settings, key, name).get(_SERVER)
        edit(settings)
        after = settings.get(key, {}).get(_SERVER)
        return text if before == after else _with_entry(text, key, after)

    return text_edit(
        workspace.root, name, edit_toml if client == "codex" else lambda t: edited(t, name, edit)
    )


def _with_entry(text: str, key: str, entry: Settings | None) -> str:
    import tomlkit
    from tomlkit.items import InlineTable

    document = tomlkit.parse(text)
    servers = document.get(key, {})
    if entry is None:
        del servers[_SERVER]
        return _without_last_gap(tomlkit.dumps(document), text)
    if _SERVER in servers:
        servers[_SERVER].update(command=entry["command"], args=entry["args"])
    elif isinstance(servers, InlineTable):
        servers[_SERVER] = entry
    else:
        gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
        return text + gap + tomlkit.dumps({key: {_SERVER: entry}})
    return tomlkit.dumps(document)


def _without_last_gap(text: str, before: str) -> str:
    """Takes back the blank line that stood above an entry at the end of the file."""
    if not text.strip():
        return ""
    return text[:-1] if text.endswith("\n\n") and not before.endswith("\n\n") else text
