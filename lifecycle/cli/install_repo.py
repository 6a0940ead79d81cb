"""`install github` and `install pre-commit`, which cli/install.py adds to its group."""

import click

from lifecycle.cli.app import App
from lifecycle.cli.commands import command
from lifecycle.cli.install_plan import carry_out, dry_run_option, remove_option


@command("github")
@click.option(
    "--source",
    default="",
    metavar="URL",
    help="What the workflows install adrl from. Default: the git URL that this copy came from.",
)
@click.option("--force", is_flag=True, help="Replace a workflow even if it was edited.")
@remove_option
@dry_run_option
def github(app: App, source: str, force: bool, remove: bool) -> None:
    """Write workflows for the changelog and for `adrl check`.

    \b
    Example:
      adrl install github --source git+https://example.com/tools/adr-lifecycle@v1
    """
    from lifecycle.integrations.install.workflows import plan_workflows

    carry_out(app, plan_workflows(app.workspace, source=source, force=force, remove=remove))


@command("pre-commit")
@remove_option
@dry_run_option
def pre_commit(app: App, remove: bool) -> None:
    """Run `adrl stale` before each commit, beside any other hook.

    \b
    Example:
      adrl install pre-commit
    """
    from lifecycle.integrations.install.commit_hook import plan_commit_hook

    carry_out(app, plan_commit_hook(app.workspace, remove=remove))
