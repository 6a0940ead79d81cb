"""`adrl mcp`: the server, on standard input and output."""

from importlib.util import find_spec

import click

from lifecycle.cli import output
from lifecycle.cli.app import App
from lifecycle.cli.commands import command
from lifecycle.core.errors import missing_extra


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
    "--propose-only", is_flag=True, help="Offer no tool that accepts or retires a record by itself."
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
    from lifecycle.integrations.mcp.project import Project
    from lifecycle.integrations.mcp.server import Server

    project = Project(root, app.folder, actors=actors, warn=output.warn, propose_only=propose_only)
    Server(project, read_only=read_only).run()
