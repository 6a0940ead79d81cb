"""`adrl install`: connect the tools that should call adrl."""

import shutil
from importlib.util import find_spec

import click

from lifecycle.cli.app import App
from lifecycle.cli.commands import command
from lifecycle.cli.install_plan import carry_out, plan_options
from lifecycle.integrations.install.agent_hosts import plan_host, plan_server
from lifecycle.integrations.install.commit_hook import plan_commit_hook
from lifecycle.integrations.install.edits import Plan
from lifecycle.integrations.install.hosts import HOSTS, Host, hosts_in_use
from lifecycle.integrations.install.instructions import AGENTS, GUARDKIT, section_edit
from lifecycle.integrations.install.launcher import launcher_words
from lifecycle.integrations.install.mcp import ServerOptions
from lifecycle.integrations.install.workflows import plan_workflows

_launcher = click.option(
    "--command",
    "launcher",
    metavar="TEXT",
    callback=lambda ctx, param, text: tuple(launcher_words(text)) if text else (),
    help='How to start adrl, such as "uv run adrl".',
)


@click.group("install")
def install() -> None:
    """Connect an agent host, GuardKit, git or GitHub.

    Each command merges into the project's settings, and running it again changes nothing but what
    is out of date. `adrl doctor` checks the result.

    \b
    Examples:
      adrl install claude
      adrl install mcp --client cursor --dry-run
    """


@command("claude", group=install)
@click.option("--local", is_flag=True, help="For you alone: use .claude/settings.local.json.")
@click.option("--mcp", "server", is_flag=True, help="Register the MCP server too.")
@_launcher
@plan_options
def claude(app: App, local: bool, server: bool, launcher: tuple[str, ...], remove: bool) -> None:
    """Add the hooks that brief Claude Code and capture decisions.

    \b
    Example:
      adrl install claude --mcp
    """
    host, options = HOSTS["claude"], ServerOptions(launcher)
    plan = plan_host(app.workspace, host, options, server=server, local=local, remove=remove)
    _finish(app, plan, uses_path=not (remove or launcher), serves=server)


def _add_host_command(host: Host) -> None:
    @click.option("--no-mcp", is_flag=True, help="Leave the MCP server as it is.")
    @_launcher
    @plan_options
    def run(app: App, no_mcp: bool, launcher: tuple[str, ...], remove: bool) -> None:
        options = ServerOptions(launcher)
        plan = plan_host(app.workspace, host, options, server=not no_mcp, remove=remove)
        _finish(app, plan, uses_path=not (remove or launcher), serves=not no_mcp)

    first = "hooks" if host.hooks_file else "a section of AGENTS.md"
    run.__doc__ = (
        f"Add {first} and the MCP server for {host.title}.\n\n"
        f"\b\nExample:\n  adrl install {host.name}"
    )
    command(host.name, group=install)(run)


for _host in HOSTS.values():
    if _host.name != "claude":
        _add_host_command(_host)


@command("mcp", group=install)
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
@plan_options
def mcp(
    app: App,
    clients: tuple[str, ...],
    actors: tuple[str, ...],
    read_only: bool,
    propose_only: bool | None,
    launcher: tuple[str, ...],
    remove: bool,
) -> None:
    """Register the MCP server with agent hosts.

    \b
    Example:
      adrl install mcp --client claude codex --read-only
    """
    hosts = [HOSTS[name] for name in dict.fromkeys(clients)] or hosts_in_use(app.workspace)
    options = ServerOptions(launcher, actors, read_only, propose_only)
    plan = plan_server(app.workspace, hosts, options, remove=remove)
    _finish(app, plan, uses_path=not (remove or launcher), serves=True)


@command("agents", group=install)
@plan_options
def agents(app: App, remove: bool) -> None:
    """Add a section to AGENTS.md, for a host that has no hooks.

    \b
    Example:
      adrl install agents
    """
    _finish(app, Plan([section_edit(app.workspace, AGENTS, remove=remove)]), uses_path=not remove)


@command("guardkit", group=install)
@plan_options
def guardkit(app: App, remove: bool) -> None:
    """Add the rule that makes GuardKit's commands call adrl.

    \b
    Example:
      adrl install guardkit
    """
    _finish(app, Plan([section_edit(app.workspace, GUARDKIT, remove=remove)]), uses_path=not remove)


@command("github", group=install)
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
@plan_options
def github(app: App, source: str, pull_request: bool | None, force: bool, remove: bool) -> None:
    """Write workflows for the changelog and for pull requests.

    \b
    Example:
      adrl install github --source git+https://example.com/tools/adr-lifecycle@v1
    """
    plan = plan_workflows(
        app.workspace, source=source, pull_request=pull_request, force=force, remove=remove
    )
    carry_out(app, plan)


@command("pre-commit", group=install)
@click.option("--enforce", is_flag=True, help="Also refuse a commit that breaks a record's rule.")
@plan_options
def pre_commit(app: App, enforce: bool, remove: bool) -> None:
    """Run `adrl stale` before each commit, beside any other hook.

    \b
    Example:
      adrl install pre-commit
    """
    carry_out(app, plan_commit_hook(app.workspace, enforce=enforce, remove=remove))


def _finish(app: App, plan: Plan, *, uses_path: bool, serves: bool = False) -> None:
    notes = list(plan.notes)
    if uses_path and not shutil.which("adrl"):
        notes.append("`adrl` is not on the PATH, where these settings expect it.")
    if uses_path and serves and not find_spec("mcp"):
        notes.append("The MCP server needs the `mcp` extra, which this installation lacks.")
    carry_out(app, plan._replace(notes=notes))
