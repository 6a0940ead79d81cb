"""The MCP server's entry in each host's project settings."""

import re
import tomllib
from collections.abc import Sequence
from typing import Final, NamedTuple

from lifecycle.install.edits import Settings, edited, parsed, put, table_at, unparsable
from lifecycle.install.hosts import Host, as_arguments

PROPOSE_ONLY: Final = "--propose-only"
FULL_ACCESS: Final = "--full-access"
_READ_ONLY: Final = "--read-only"

_SERVER: Final = "adrl"
_GRACE_KEY: Final = "mcp_optional_startup_grace_ms"
# `required = true` also makes Codex wait, but then it does not start at all without adrl.
_GRACE: Final = f"{_GRACE_KEY} = 30000  # adrl: wait for the server's tools\n"
_GRACE_LINE: Final = re.compile(rf"(?m)^{_GRACE_KEY} *=.*# adrl\b.*\n")


class ServerOptions(NamedTuple):
    launcher: Sequence[str] = ()
    actors: Sequence[str] = ()
    read_only: bool = False
    #: None keeps an entry's access as it is, and makes a new one propose only.
    propose_only: bool | None = None


def with_server(text: str, host: Host, name: str, options: ServerOptions | None) -> str:
    """Our entry keeps the user's edits. With no `options`, it is removed."""

    def edit(settings: Settings) -> None:
        servers = table_at(settings, host.server_key, name)
        had_servers = bool(servers)
        if options is None:
            servers.pop(_SERVER, None)
        else:
            servers[_SERVER] = _entry(table_at(servers, _SERVER, name), host, options)
        put(settings, host.server_key, servers, was_filled=had_servers)

    if host.name != "codex":
        return edited(text, name, edit, comments=host.takes_comments)
    settings = _toml(text, name)
    before = table_at(settings, host.server_key, name).get(_SERVER)
    edit(settings)
    after = settings.get(host.server_key, {}).get(_SERVER)
    text = text if before == after else _with_toml_entry(text, host.server_key, after)
    if after is None:
        return _GRACE_LINE.sub("", text)
    return text if _GRACE_KEY in settings else _with_grace(text)


def server_command(text: str, host: Host, name: str) -> list[str]:
    """How our entry starts the server. Empty if there is none."""
    is_toml = host.name == "codex"
    settings = _toml(text, name) if is_toml else parsed(text, name, comments=host.takes_comments)
    return _command_in(table_at(table_at(settings, host.server_key, name), _SERVER, name))


def _command_in(entry: Settings) -> list[str]:
    command, arguments = entry.get("command") or [], entry.get("args")
    words = command if isinstance(command, list) else [command]
    return [str(word) for word in (*words, *(arguments if isinstance(arguments, list) else ()))]


def _entry(old: Settings, host: Host, options: ServerOptions) -> Settings:
    entry = old or dict(host.server_entry)
    if not old or options != ServerOptions():
        words = _command(_command_in(old), options)
        start = {"command": words[0], "args": words[1:]}
        entry = entry | ({"command": words} if host.name == "opencode" else start)
    return entry | {key: value for key, value in host.server_needs.items() if key not in entry}


def _command(old: list[str], options: ServerOptions) -> list[str]:
    at = old.index("mcp") if "mcp" in old else 0
    launcher, flags = old[:at] or ["adrl"], old[at + 1 :] if at else []
    if options.launcher:
        launcher = as_arguments(options.launcher)
    was_full = FULL_ACCESS in flags
    if options.actors or options.read_only:
        flags = [word for actor in options.actors for word in ("--actor", actor)]
        flags += [_READ_ONLY] if options.read_only else []
    elif options.propose_only is not None:
        flags = [flag for flag in flags if flag != _READ_ONLY]
    flags = [flag for flag in flags if flag not in (PROPOSE_ONLY, FULL_ACCESS)]
    is_full = was_full if options.propose_only is None else not options.propose_only
    # Even the default is written out, since a teammate's older adrl has another.
    flags += [] if _READ_ONLY in flags else [FULL_ACCESS if is_full else PROPOSE_ONLY]
    return [*launcher, "mcp", *flags]


def _toml(text: str, name: str) -> Settings:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise unparsable(name, f"it is not valid TOML ({error})") from None


def _with_grace(text: str) -> str:
    """A top-level key must stand above every table, but below a `#:schema` line."""
    at = text.find("\n") + 1 if text.startswith("#:") else 0
    return text[:at] + _GRACE + text[at:]


def _with_toml_entry(text: str, key: str, entry: Settings | None) -> str:
    import tomlkit
    from tomlkit.items import InlineTable

    document = tomlkit.parse(text)
    servers = document.get(key, {})
    if entry is None:
        del servers[_SERVER]
        return _without_last_gap(tomlkit.dumps(document), text)
    if _SERVER in servers:
        old = servers[_SERVER]
        old.update({name: value for name, value in entry.items() if old.get(name) != value})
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
