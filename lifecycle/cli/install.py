"""`install`, `hook`, `mcp` and `doctor`: connecting the tools that should call adrl."""

import os
import shutil
from collections.abc import Callable
from difflib import unified_diff
from functools import wraps
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path
from typing import Any

import click

from lifecycle.cli import output
from lifecycle.cli.commands import App, command
from lifecycle.core.errors import AdrlError, missing_extra
from lifecycle.hooks.dialects import HOSTS as HOOK_HOSTS
from lifecycle.hooks.entry import run_hook
from lifecycle.install.agent_hosts import SECTION_FILES, plan_hosts, plan_server, section_edit
from lifecycle.install.commit_hook import plan_commit_hook
from lifecycle.install.doctor import Check, Doctor
from lifecycle.install.edits import Edit, Plan, apply
from lifecycle.install.hosts import CLAUDE_LOCAL, HOSTS, Host, hosts_in_use, launcher_words
from lifecycle.install.mcp import ServerOptions
from lifecycle.install.workflows import plan_workflows
from lifecycle.project.config import CONFIG_NAME, Config
from lifecycle.project.files import decode
from lifecycle.project.repository import find_repository
from lifecycle.project.workspace import Workspace, hook_log, project_root

_launcher = click.option(
    "--command",
    "launcher",
    metavar="TEXT",
    callback=lambda ctx, param, text: tuple(launcher_words(text)) if text else (),
    help='How to start adrl, such as "uv run adrl".',
)

_DISTIL = 'Ask your agent to "distil our decision records", then review its rules in `adrl inbox`.'
_DISCOVER = "Find the decisions in your history with `adrl discover --save`, then `adrl inbox`."
_CHECK = "Check the set-up with `adrl doctor`, and commit the files."
_PARTS = {"mcp": "MCP server", "log": "last errors"}


def _carry_out(app: App, plan: Plan) -> None:
    root = app.workspace.root
    named = [(os.path.relpath(edit.path, root).replace(os.sep, "/"), edit) for edit in plan.edits]
    made = [(name, edit) for name, edit in named if edit.action != "unchanged"]
    lines = [_change_line(name, edit) for name, edit in made] or ["Nothing to do."]
    steps = list(plan.next_steps) if made or not named else []
    if app.dry_run:
        lines += [_diff(name, edit) for name, edit in made if not edit.source]
        lines.append("This was a dry run: nothing was written.")
    else:
        apply(plan.edits)
        lines += ["Next:", *(f"  {step}" for step in steps)] if steps else []
    for note in plan.notes:
        output.warn(note)
    files = [{"path": name, "action": edit.action} for name, edit in named]
    result = {"changed": bool(made), "files": files, "notes": list(plan.notes), "next": steps}
    app.emit(result, "\n".join(lines))


def _change_line(name: str, edit: Edit) -> str:
    origin = f" {edit.source.name} to" if edit.source else ""
    return f"{edit.action.capitalize()}{origin} {name}."


def _diff(name: str, edit: Edit) -> str:
    old, new = (decode(data or b"", name).text.splitlines() for data in (edit.before, edit.after))
    return "\n".join(unified_diff(old, new, name, name, lineterm=""))


class _Install(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        is_bare = not args or (args[0].startswith("-") and args[0] not in ctx.help_option_names)
        default = ["auto"] if is_bare and not ctx.resilient_parsing else []
        return super().parse_args(ctx, [*default, *args])


@click.group("install", cls=_Install)
def install() -> None:
    """Connect an agent host, GuardKit, git or GitHub.

    Alone, it sets up each host that the project shows signs of. Each command merges into the
    project's settings, and running it again changes nothing but what is out of date.

    \b
    Examples:
      adrl install
      adrl install cursor --dry-run
    """


def _installer(name: str) -> Callable[[Callable[..., Plan]], click.Command]:
    """Declare a subcommand whose function plans the edits, and is passed `remove`."""

    def declare(planner: Callable[..., Plan]) -> click.Command:
        @command(name, group=install)
        @click.option("--remove", is_flag=True, help="Take out what this command put in.")
        @click.option("--dry-run", is_flag=True, help="Show the changes; write nothing.")
        @wraps(planner)
        def run(app: App, **options: Any) -> None:
            _carry_out(app, planner(app.workspace, **options))

        return run

    return declare


def _with_path_notes(plan: Plan, is_needed: bool, *, serves: bool = False) -> Plan:
    """With a note on what settings that start plain `adrl` would lack."""
    notes = list(plan.notes)
    if is_needed and (not shutil.which("adrl") or _is_the_plugin()):
        notes.append("`adrl` is not on the PATH, where these settings expect it.")
    if is_needed and serves and not find_spec("mcp"):
        notes.append("The MCP server needs the `mcp` extra, which this installation lacks.")
    return plan._replace(notes=notes)


def _is_the_plugin() -> bool:
    """The plugin puts `adrl` on the PATH of Claude's shell, and of nothing else."""
    found = shutil.which("adrl")
    return bool(found and (Path(found).parent.parent / ".claude-plugin").is_dir())


@_installer("auto")
@_launcher
def auto(workspace: Workspace, launcher: tuple[str, ...], remove: bool) -> Plan:
    """Set up each host that the project shows signs of. The default.

    \b
    Example:
      adrl install
    """
    hosts = hosts_in_use(workspace)
    if _is_the_plugin():
        hosts = [host for host in hosts if host.name != "claude"]
        plan = Plan([], next_steps=["The plugin serves Claude Code, which needs nothing more."])
    else:
        has_page = not hosts and (workspace.root / SECTION_FILES["agents"]).exists()
        edits = [section_edit(workspace, "agents", remove=remove)] if has_page else []
        step = f"No host has settings here, so name yours: adrl install {'|'.join(HOSTS)}"
        plan = Plan(edits, next_steps=[step])
    if hosts:
        plan = plan_hosts(workspace, hosts, launcher, server=True, remove=remove)
        start = _DISTIL if workspace.is_in_use else _DISCOVER
        plan = plan._replace(next_steps=[] if remove else [*plan.next_steps, start, _CHECK])
    return _with_path_notes(plan, bool(plan.edits) and not (remove or launcher), serves=bool(hosts))


def _add_host_command(host: Host) -> None:
    is_claude = host.name == "claude"

    @click.option(
        "--mcp/--no-mcp",
        "server",
        default=not is_claude,
        help=f"Whether to register the MCP server too. Default: {'no' if is_claude else 'yes'}.",
    )
    @_launcher
    def run(workspace: Workspace, **options: Any) -> Plan:
        plan = plan_hosts(workspace, [host], **options)
        is_needed = not (options["remove"] or options["launcher"])
        return _with_path_notes(plan, is_needed, serves=options["server"])

    run.__doc__ = (
        f"Add the hooks and the skill for {host.title}.\n\n\b\nExample:\n  adrl install {host.name}"
    )
    made = _installer(host.name)(run)
    if is_claude:
        click.option("--local", is_flag=True, help=f"For you alone: use {CLAUDE_LOCAL}.")(made)


for _host in HOSTS.values():
    _add_host_command(_host)


@_installer("mcp")
@click.option(
    "--client",
    "clients",
    multiple=True,
    type=click.Choice(list(HOSTS)),
    help="Default: claude, and each other client that has settings in the project.",
)
@click.option("--actor", "actors", multiple=True, metavar="NAME...", help="As for `adrl mcp`.")
@click.option("--read-only", is_flag=True, help="As for `adrl mcp`.")
@click.option(
    "--propose-only/--full-access",
    default=None,
    help="Whether agents may accept and retire records. Default: as it is, or propose only if new.",
)
@_launcher
def mcp(workspace: Workspace, clients: tuple[str, ...], remove: bool, **given: Any) -> Plan:
    """Register the MCP server with agent hosts.

    \b
    Example:
      adrl install mcp --client claude codex --read-only
    """
    named = [HOSTS[name] for name in dict.fromkeys(clients)]
    hosts = named or hosts_in_use(workspace, "claude")
    plan = plan_server(workspace, hosts, ServerOptions(**given), remove=remove)
    return _with_path_notes(plan, not (remove or given["launcher"]), serves=True)


@_installer("agents")
def agents(workspace: Workspace, remove: bool) -> Plan:
    """Add a section to AGENTS.md, for a host that has no hooks.

    \b
    Example:
      adrl install agents
    """
    return _with_path_notes(Plan([section_edit(workspace, "agents", remove=remove)]), not remove)


@_installer("guardkit")
def guardkit(workspace: Workspace, remove: bool) -> Plan:
    """Add the rule that makes GuardKit's commands call adrl.

    \b
    Example:
      adrl install guardkit
    """
    return _with_path_notes(Plan([section_edit(workspace, "guardkit", remove=remove)]), not remove)


@_installer("github")
@click.option(
    "--source",
    default="",
    metavar="URL",
    help="What the workflows install adrl from. Default: the git URL that this copy came from.",
)
@click.option(
    "--pull-request/--push",
    default=None,
    help="How the changelog reaches the branch. Default: as it is, or by a push if new.",
)
@click.option("--force", is_flag=True, help="Replace a workflow even if it was edited.")
def github(workspace: Workspace, **options: Any) -> Plan:
    """Write workflows for the changelog and for pull requests.

    \b
    Example:
      adrl install github --source git+https://example.com/tools/adr-lifecycle@v1
    """
    return plan_workflows(workspace, **options)


@_installer("pre-commit")
@click.option("--enforce", is_flag=True, help="Also refuse a commit that breaks a record's rule.")
def pre_commit(workspace: Workspace, enforce: bool, remove: bool) -> Plan:
    """Run `adrl stale` before each commit, beside any other hook.

    \b
    Example:
      adrl install pre-commit
    """
    return plan_commit_hook(workspace, enforce=enforce, remove=remove)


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


@click.command("hook")
@click.argument("host", type=click.Choice(HOOK_HOSTS))
@click.option("--dir", "folder", metavar="FOLDER", help="The ADR folder, if not the one found.")
def hook(host: str, folder: str | None) -> int:
    """Answer a hook event of Claude Code or another agent host.

    Reads the event's JSON on standard input, and always exits 0. `adrl install HOST`
    registers it, and `adrl doctor` shows any failures.

    \b
    Example:
      echo '{"hook_event_name": "SessionStart"}' | adrl hook claude
    """
    return run_hook([host, "--dir", folder] if folder else [host])


@command("mcp")
@click.option(
    "--actor",
    "actors",
    multiple=True,
    metavar="NAME...",
    help="Who a client may speak as; the first is its default. Default: ADRL_ACTOR, or `agent`.",
)
@click.option("--read-only", is_flag=True, help="Offer no tool that writes.")
@click.option(
    "--propose-only/--full-access",
    default=True,
    help="Whether a client may also accept and retire records. Default: propose only.",
)
@click.option(
    "--root",
    type=click.Path(exists=True, file_okay=False),
    envvar=["ADRL_ROOT", "CLAUDE_PROJECT_DIR"],
    default=".",
    metavar="FOLDER",
    help="A folder in the project. Default: ADRL_ROOT, CLAUDE_PROJECT_DIR, or the current one.",
)
def serve(
    app: App, actors: tuple[str, ...], read_only: bool, propose_only: bool, root: str
) -> None:
    """Serve the records and epics to an MCP client.

    \b
    Examples:
      adrl mcp --read-only
      adrl mcp --actor lisa ralph
    """
    if not find_spec("mcp"):
        raise missing_extra("mcp", "The MCP server")
    from lifecycle.mcp.project import Project
    from lifecycle.mcp.server import Server

    project = Project(root, app.folder, actors=actors, warn=output.warn, propose_only=propose_only)
    Server(project, read_only=read_only).run()
