"""Plans the installation for an agent host: its hooks, its MCP server, or both."""

from collections.abc import Sequence
from typing import Final

from lifecycle.integrations.install.edits import (
    Edit,
    Plan,
    text_edit,
)
from lifecycle.integrations.install.hooks import add_hooks, hook_launcher, remove_hooks
from lifecycle.integrations.install.hosts import CLAUDE_LOCAL, Host, codex_trust_problem
from lifecycle.integrations.install.instructions import AGENTS, section_edit
from lifecycle.integrations.install.json_settings import Settings, edited, parsed
from lifecycle.integrations.install.local_copy import local_copy
from lifecycle.integrations.install.mcp import ServerOptions, with_server
from lifecycle.integrations.install.opencode_plugin import plugin_launcher, with_plugin
from lifecycle.project.workspace import Workspace

TRUST_CODEX: Final = "Start `codex` here, and choose to trust the project."
_REVIEW_HOOKS: Final = "Codex runs a new or changed hook only once you have trusted it in `/hooks`."


def plan_server(
    workspace: Workspace, hosts: Sequence[Host], options: ServerOptions, *, remove: bool = False
) -> Plan:
    edits = [_server_edit(workspace, host, None if remove else options) for host in hosts]
    return Plan(edits, [] if remove else _trust_notes(workspace, hosts))


def plan_host(
    workspace: Workspace,
    host: Host,
    options: ServerOptions,
    *,
    server: bool = False,
    local: bool = False,
    remove: bool = False,
) -> Plan:
    """`local` puts Claude Code's hooks in the user's own settings alone."""
    name, launcher = CLAUDE_LOCAL if local else host.hooks_file, options.launcher
    wanted = None if remove else options
    shares_file = server and name == host.server_file

    def edit(text: str) -> str:
        text = with_hooks(text, host, name, launcher, remove=remove)
        return with_server(text, host, name, wanted) if shares_file else text

    if name:
        edits = [text_edit(workspace.root, name, edit)]
    else:
        edits = [section_edit(workspace, AGENTS, remove=remove)]
    is_new = edits[0].action != "unchanged"
    if host.name == "claude" and not local:
        edits += local_copy(workspace, launcher, remove=remove)
    if server and not shares_file:
        edits.append(_server_edit(workspace, host, wanted))
    review = [_REVIEW_HOOKS] if host.name == "codex" and is_new else []
    return Plan(edits, [] if remove else _trust_notes(workspace, [host]) + review)


def with_hooks(
    text: str, host: Host, name: str, launcher: Sequence[str] = (), *, remove: bool = False
) -> str:
    if host.name == "opencode":
        return with_plugin(text, name, launcher, remove=remove)

    def edit(settings: Settings) -> None:
        if remove:
            remove_hooks(settings, host, name)
        else:
            add_hooks(settings, host, name, launcher)

    return edited(text, name, edit, comments=host.takes_comments)


def installed_launcher(text: str, host: Host, name: str) -> list[str]:
    """How the hooks in a file start adrl. Empty if it has none."""
    if host.name == "opencode":
        return plugin_launcher(text)
    return hook_launcher(parsed(text, name, comments=host.takes_comments), host, name)


def _server_edit(workspace: Workspace, host: Host, options: ServerOptions | None) -> Edit:
    name = host.server_file_in(workspace.root)
    return text_edit(workspace.root, name, lambda text: with_server(text, host, name, options))


def _trust_notes(workspace: Workspace, hosts: Sequence[Host]) -> list[str]:
    problem = any(host.name == "codex" for host in hosts) and codex_trust_problem(workspace)
    return [f"{problem} {TRUST_CODEX}"] if problem else []
