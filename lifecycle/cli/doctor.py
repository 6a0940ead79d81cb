"""`adrl doctor`: is adrl connected to the agent hosts, and does it work there?"""

import os
from itertools import groupby
from pathlib import Path

import click

from lifecycle.cli.app import App
from lifecycle.cli.commands import command
from lifecycle.core.errors import AdrlError
from lifecycle.integrations.install.doctor import Check, Doctor
from lifecycle.integrations.install.hosts import HOSTS
from lifecycle.project.config import CONFIG_NAME, Config
from lifecycle.project.hook_log import hook_log
from lifecycle.project.repository import find_repository
from lifecycle.project.workspace import Workspace, project_root

_PARTS = {"mcp": "MCP server", "log": "last errors"}


@command("doctor")
@click.option("--start", is_flag=True, help="Also run commands that came with the repository.")
@click.option("--clear-log", is_flag=True, help="Forget the hook errors so far.")
def doctor(app: App, start: bool, clear_log: bool) -> int:
    """Show what is installed for each agent host, and what is wrong.

    Starts the hooks' and the MCP server's commands, shows the last hook errors, and gives a fix
    for each problem. Exits 1 if there is one.

    \b
    Example:
      adrl doctor
    """
    try:
        workspace, checks = app.workspace, []
    except AdrlError as error:
        # A broken config stops every hook, and is just when this command is needed.
        workspace = _without_config()
        checks = [Check("", "settings", CONFIG_NAME, "problem", error.message, error.hint)]
    if clear_log:
        hook_log(workspace.root).unlink(missing_ok=True)
    checks += Doctor(workspace, start=start).examine()
    is_ok = all(check.status != "problem" for check in checks)
    app.emit({"ok": is_ok, "checks": [check._asdict() for check in checks]}, _report(checks))
    return 0 if is_ok else 1


def _without_config() -> Workspace:
    here = Path(os.path.realpath("."))
    git = find_repository(here)
    root = project_root(here, git)
    return Workspace(root, root, Config({}), git)


def _report(checks: list[Check]) -> str:
    lines = []
    for (host, part, file), group in groupby(checks, lambda check: check[:3]):
        title = HOSTS[host].title if host in HOSTS else "adrl"
        lines.append(f"{title}: {_PARTS.get(part, part)} ({file})")
        for check in group:
            lines.append(f"  {check.status:<9}{check.message}")
            lines += [f"  {'fix':<9}{check.fix}"] if check.fix else []
    return "\n".join(lines)
