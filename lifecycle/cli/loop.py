"""The `loop` commands."""

import shlex
import shutil

import click

from lifecycle.cli import output
from lifecycle.cli.app import App
from lifecycle.cli.commands import command
from lifecycle.planning.loop.presets import COMMANDS, init_team
from lifecycle.planning.loop.runner import Loop, Preview
from lifecycle.planning.results import EpicSummary


@click.group("loop")
def loop() -> None:
    """Drive the epics with a team of agents.

    \b
    Examples:
      adrl loop init --agent claude
      adrl loop run --commit
    """


@command("init", group=loop)
@click.option("--agent", required=True, type=click.Choice(list(COMMANDS)))
@click.option("--dry-run", "preview", is_flag=True, help="Show the config, and write nothing.")
def init(app: App, agent: str, preview: bool) -> None:
    """Give every role that has no command one that runs this coding agent.

    \b
    Example:
      adrl loop init --agent codex
    """
    result = init_team(app.workspace, agent, dry_run=preview)
    if not result["changed"]:
        text = "Nothing to do: every role has a command. Remove a role's table to replace it."
    elif preview:
        text = f"{result['config']}\nThis was a dry run: nothing was written."
    else:
        text = f"Wrote {' and '.join(result['files'])}. Read and commit, then run `adrl loop run`."
    if shutil.which(agent) is None:
        output.warn(f"`{agent}` is not on the PATH.")
    app.emit(result, text)


@command("run", group=loop)
@click.argument("id", required=False)
@click.option("--commit", is_flag=True, help="Commit the epics' own files after each step.")
@click.option("--max-steps", type=click.IntRange(min=1), help="Stop after this many steps.")
@click.option("--dry-run", "preview", is_flag=True, help="Show the next command, and run nothing.")
def run(app: App, id: str | None, commit: bool, max_steps: int | None, preview: bool) -> int:
    """Give each role its turn until the epics, or the one named, are done or blocked.

    This runs the commands that [loop.roles] in .adrl.toml names, so read that file first in a
    repository that is not yours. It exits 1 if an epic is blocked or the steps run out.

    \b
    Examples:
      adrl loop run --commit
      adrl loop run E1 --dry-run
    """
    runner = Loop(app.workspace, id, commit=commit, announce=output.tell)
    if preview:
        coming = runner.preview()
        app.emit(coming, _preview(coming))
        return 0
    result = runner.run(max_steps)
    lines = [_standing(epic) for epic in result["epics"]] or ["There are no epics."]
    if result["outcome"] == "step_cap":
        lines.append(f"Stopped after {len(result['steps'])} step(s). Run it again to go on.")
    if tokens := sum(step["tokens"] for step in result["steps"]):
        cost = sum(step["cost"] for step in result["steps"])
        output.tell(f"The agents used {tokens:,} tokens{f', for ${cost:.2f}' if cost else ''}.")
    app.emit(result, "\n".join(lines))
    return int(result["outcome"] in ("blocked", "step_cap"))


def _standing(epic: EpicSummary) -> str:
    waits = f", waiting for {epic['waits_for']}" if epic["waits_for"] else ""
    return output.inert_line(f"{epic['id']} is {epic['state']}{waits}. {epic['reason']}")


def _preview(coming: Preview) -> str:
    if not coming["command"]:
        return (
            f"The {coming['role']} is next, and has no command."
            if coming["role"]
            else "Nothing is due."
        )
    setup = [f"Set-up: {shlex.join(coming['setup'])}"] if coming["setup"] else []
    whose = f"The {coming['role']} is next on {coming['epic']}, in {coming['cwd']}."
    return "\n".join([whose, *setup, f"Command: {shlex.join(coming['command'])}"])
