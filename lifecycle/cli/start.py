"""Setting up a project and a shell."""

import click
from click.shell_completion import get_completion_class

from lifecycle.cli.app import App
from lifecycle.cli.commands import command


@command("init", writes=True)
def init(app: App) -> None:
    """Write .adrl.toml, and say what the project holds and what to do next.

    Every other command works without it.

    \b
    Examples:
      adrl init
      adrl init --dir doc/adr
    """
    from lifecycle.service.init import initialise, workspace_to_initialise

    done = initialise(workspace_to_initialise(app.folder), dry_run=app.dry_run)
    wrote = "Would write" if app.dry_run else "Wrote"
    lines = [
        f"{wrote} {done['config']}." if done["changed"] else f"{done['config']} is already there.",
        f"Records live in {', '.join(done['folders'])} ({done['records']} so far).",
        *(f"{each} holds records too, but is not used." for each in done["unused_folders"]),
    ]
    if done["in_force"]:
        unreached = done["in_force"] - done["reach_code"]
        lines.append(f"In force: {done['in_force']}. Of those, reaching no code: {unreached}.")
    width = max(len(step["command"]) for step in done["next"])
    lines += ["Next:", *(f"  {s['command']:<{width}}  # {s['why']}" for s in done["next"])]
    app.emit(done, "\n".join(lines))


@command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(app: App, shell: str) -> None:
    """Print the script that completes commands, flags and ids.

    \b
    Example, in ~/.bashrc:
      eval "$(adrl completion bash)"
    """
    completer = get_completion_class(shell)
    assert completer is not None
    script = completer(
        click.get_current_context().find_root().command, {}, "adrl", "_ADRL_COMPLETE"
    ).source()
    app.emit({"shell": shell, "script": script}, script)
