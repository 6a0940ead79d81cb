"""The hook entries in Claude Code's project settings."""

import re
from typing import Any, Final

from lifecycle.core.errors import BadInput
from lifecycle.integrations.claude.events import DECIDING_TOOLS, FILE_TOOLS
from lifecycle.integrations.install.edits import Edit, text_edit
from lifecycle.integrations.install.json_settings import Settings, edited, put, table_at
from lifecycle.integrations.install.refusal import unparsable
from lifecycle.project.workspace import Workspace

#: Each event's matcher and timeout in seconds. The first index of a large folder is built at start.
_EVENTS: Final = {
    "SessionStart": ("", 120),
    "UserPromptSubmit": ("", 10),
    "PreToolUse": ("|".join(FILE_TOOLS), 10),
    "PostToolUse": ("|".join(DECIDING_TOOLS), 30),
    "Stop": ("", 30),
}
_OURS: Final = re.compile(r"\b(?:adrl|lifecycle)(?:\.exe)?['\"]? hook claude\b")


def hooks_change(
    workspace: Workspace, *, program: str | None = None, local: bool = False, remove: bool = False
) -> Edit:
    """Entries that are there already keep the user's edits; `program` replaces their command."""
    name = ".claude/settings.local.json" if local else ".claude/settings.json"
    command = f"{program or 'adrl'} hook claude"
    if not _OURS.search(command):
        message = f"The command must end in `adrl`, so that it can be found again: {program}"
        raise BadInput("bad_input", message, 'For example: --command "uv run adrl"')

    def edit(settings: Settings) -> None:
        hooks = table_at(settings, "hooks", name)
        had_hooks = bool(hooks)
        for event in list(hooks) if remove else _EVENTS:
            groups = _groups(hooks, event, name)
            if remove:
                put(hooks, event, _without_ours(groups), was_filled=bool(groups))
            elif ours := [hook for group in groups for hook in _ours_in(group)]:
                for hook in ours if program else ():
                    hook["command"] = command
            else:
                hooks[event] = [*groups, _group(event, command)]
        put(settings, "hooks", hooks, was_filled=had_hooks)

    return text_edit(workspace.root, name, lambda text: edited(text, name, edit))


def _groups(hooks: Settings, event: str, name: str) -> list[Settings]:
    groups = hooks.get(event, [])
    if not isinstance(groups, list) or not all(
        isinstance(group, dict) and isinstance(group.get("hooks", []), list) for group in groups
    ):
        raise unparsable(name, f"`hooks.{event}` is not a list of hook groups")
    return groups


def _group(event: str, command: str) -> Settings:
    matcher, timeout = _EVENTS[event]
    hook = {"type": "command", "command": command, "timeout": timeout}
    return ({"matcher": matcher} if matcher else {}) | {"hooks": [hook]}


def _ours_in(group: Settings) -> list[Any]:
    hooks = (hook for hook in group.get("hooks", ()) if isinstance(hook, dict))
    return [hook for hook in hooks if _OURS.search(str(hook.get("command")))]


def _without_ours(groups: list[Settings]) -> list[Settings]:
    kept = []
    for group in groups:
        if not (ours := _ours_in(group)):
            kept.append(group)
        elif others := [hook for hook in group["hooks"] if hook not in ours]:
            kept.append(group | {"hooks": others})
    return kept
