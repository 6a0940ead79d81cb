"""The hook entries in the settings of Claude Code, Codex, Cursor, Gemini CLI and VS Code."""

import re
from collections.abc import Mapping, Sequence
from typing import Final

from lifecycle.core.errors import BadInput
from lifecycle.hooks.dialects import OUR_COMMAND
from lifecycle.install.edits import Settings, put, table_at, unparsable
from lifecycle.install.hosts import Host, launcher_words, shell_line

_OURS: Final = re.compile(OUR_COMMAND)
_GUARDED: Final = re.compile(r"(?:;|\|\|)\s*(?:exit [01]|true|:)\s*$")


def add_hooks(settings: Settings, host: Host, name: str, launcher: Sequence[str] = ()) -> None:
    """Older entries are upgraded and keep the user's edits; `launcher` replaces their command."""
    line = shell_line(launcher or hook_launcher(settings, host, name) or ["adrl"])
    if not _OURS.match(f"{line} hook {host.name}"):
        message = f"The command must end in `adrl`, so that it can be found again: {line}"
        raise BadInput("bad_input", message, 'For example: --command "uv run adrl"')
    hooks = table_at(settings, "hooks", name)
    model = _first_command(settings, host, name)
    # A missing event takes the others' arguments, such as --dir.
    arguments = _GUARDED.sub("", model["rest"]).rstrip() if model else ""
    command = f"{line} hook {host.name}{arguments}"
    for event, wanted in host.events.items():
        groups = _groups(hooks, event, name)
        ours = [hook for group in groups for hook in _ours_in(group, host)]
        for hook in ours:
            hook["command"] = _guarded(command if launcher else hook["command"], event, host)
        for group in (group for group in groups if "matcher" in group and _ours_in(group, host)):
            # Where Claude Code has no Git Bash, its shell commands come under this other name.
            group["matcher"] = str(group["matcher"]).replace("|Bash|mcp", "|Bash|PowerShell|mcp")
        if not ours:
            hooks[event] = [*groups, _group(host, wanted, _guarded(command, event, host))]
    settings.update({**host.hooks_header, **settings, "hooks": hooks})


def remove_hooks(settings: Settings, host: Host, name: str) -> None:
    hooks = table_at(settings, "hooks", name)
    had_hooks = bool(hooks)
    for event in [event for event, groups in hooks.items() if isinstance(groups, list)]:
        kept = []
        for group in hooks[event]:
            if not (ours := _ours_in(group, host)):
                kept.append(group)
            elif others := [hook for hook in group.get("hooks", ()) if hook not in ours]:
                kept.append(group | {"hooks": others})
        put(hooks, event, kept, was_filled=bool(hooks[event]))
    put(settings, "hooks", hooks, was_filled=had_hooks)
    if had_hooks and settings == host.hooks_header:
        settings.clear()


def hook_launcher(settings: Settings, host: Host, name: str) -> list[str]:
    """How the hooks that are there start adrl. Empty if there are none."""
    found = _first_command(settings, host, name)
    return launcher_words(found["launcher"]) if found else []


def hook_groups(settings: Settings, host: Host, name: str) -> list[tuple[str, Settings]]:
    """Each event with a group of ours, without the other hooks that share the group."""
    hooks = table_at(settings, "hooks", name)
    return [
        (event, group | {"hooks": ours})
        for event in host.events
        for group in _groups(hooks, event, name)
        if (ours := _ours_in(group, host))
    ]


def _guarded(command: str, event: str, host: Host) -> str:
    """A launcher may exit 2 before adrl starts, and that status would block the prompt or edit."""
    if (host.name, event) == ("claude", "SessionStart"):
        # No status blocks this event, so here the user gets to see that the launcher fails.
        return re.sub(r"\s*\|\| exit 1$", "", command)
    # Not `||`, which PowerShell 5.1 cannot parse.
    return command if _GUARDED.search(command) else f"{command}; exit 0"


def _first_command(settings: Settings, host: Host, name: str) -> re.Match[str] | None:
    hooks = (hook for _, group in hook_groups(settings, host, name) for hook in group["hooks"])
    return next((_OURS.match(hook["command"]) for hook in hooks), None)


def _groups(hooks: Settings, event: str, name: str) -> list[Settings]:
    groups = hooks.get(event, [])
    if not isinstance(groups, list) or not all(
        isinstance(group, dict) and isinstance(group.get("hooks", []), list) for group in groups
    ):
        raise unparsable(name, f"`hooks.{event}` is not a list of hook groups")
    return groups


def _group(host: Host, event: Mapping[str, object], command: str) -> Settings:
    hook = {"type": "command", "command": command, "timeout": event["timeout"]}
    matcher = {"matcher": event["matcher"]} if "matcher" in event else {}
    return matcher | ({"hooks": [hook]} if host.has_groups else hook)


def _ours_in(group: object, host: Host) -> list[Settings]:
    """Cursor's and VS Code's entries stand alone, where the others' are in groups."""
    hooks = group.get("hooks", [group]) if isinstance(group, dict) else None
    return [
        hook
        for hook in (hooks if isinstance(hooks, list) else ())
        if isinstance(hook, dict)
        and isinstance(command := hook.get("command"), str)
        and (found := _OURS.match(command))
        and found["host"] == host.name
    ]
