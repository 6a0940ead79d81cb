"""`init`, `discover` and `completion`: setting up a project and a shell."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click
from click.shell_completion import get_completion_class

from detectors.text import counted, shorten
from lifecycle.cli import output
from lifecycle.cli.commands import App, command
from lifecycle.core.errors import BadInput
from lifecycle.discover.run import DEFAULT_LIMIT, discover, left_behind

if TYPE_CHECKING:
    from lifecycle.discover.candidate import Discovery
    from lifecycle.discover.drift import Drift


@command("init", writes=True)
def init(app: App) -> None:
    """Write .adrl.toml, and say what the project holds and what to do next.

    Every other command works without it.

    \b
    Examples:
      adrl init
      adrl init --dir doc/adr
    """
    from lifecycle.check.init import initialise, workspace_to_initialise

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
    if done["undistilled"]:
        waiting = counted(done["undistilled"], "record waits", "records wait")
        lines.append(f"{waiting} to be distilled into rules: ask your agent to run `adrl assist`.")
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


@command("discover")
@click.option("--since", metavar="REF", help="Only what was decided after this commit or tag.")
@click.option("--limit", type=click.IntRange(min=1), default=DEFAULT_LIMIT, help="Default: 30.")
@click.option("--save", is_flag=True, help="Put the candidates in the inbox.")
@click.option("--drift", is_flag=True, help="Give only the records that the code has left behind.")
def discover_command(app: App, since: str | None, limit: int, save: bool, drift: bool) -> None:
    """Find the decisions that the git history shows, and records that it has overtaken.

    It works offline, and writes nothing without --save.

    \b
    Examples:
      adrl discover
      adrl discover --since v2.0 --save
      adrl discover --drift --json
    """
    if drift and (since or save):
        message = "--drift does not go with --since or --save."
        raise BadInput("bad_usage", message, "Run the two apart.")
    if drift:
        behind = left_behind(app.catalog)
        app.emit([each.as_json() for each in behind], "" if behind else "No record has drifted.")
        if not app.json:
            _print_drift(behind)
        return
    found = discover(app.catalog, since=since, limit=limit, save=save)
    if app.json:
        output.print_json([each.as_json() for each in found])
        return
    for each in found:
        _print(each)
    new = sum(not each.recorded_in for each in found)
    if not new:
        output.say("The history shows no decision that is not recorded or dropped.")
    elif save:
        output.say(f"\n{counted(new, 'candidate')} in the inbox. Next: adrl inbox")
    else:
        count = counted(new, "candidate")
        output.say(f"\n{count}. To review them: adrl discover --save, then adrl inbox")
        output.say("A model can sift them and write them up: adrl assist next --kind discover")
    if app.catalog.count():
        # The same history was just read, and has been warned of.
        app.workspace.warn = lambda message: None
        if behind := left_behind(app.catalog):
            print(output.styled("\nRecords that the code has left behind", bold=True))
            _print_drift(behind)


def _print(found: Discovery) -> None:
    mark = f"  (recorded in {found.recorded_in})" if found.recorded_in else ""
    lead = f"{found.id}  {found.date or 'undated':<10}  "
    title = output.styled(output.inert_line(found.title), bold=not mark)
    print(output.styled(lead, dim=True) + title + output.styled(mark, fg="green"))
    if found.rationale:
        reason = shorten(found.rationale, 200)
        output.say(f'    "{reason}"')
    commits = " ".join(dict.fromkeys(each.commit[:7] for each in found.evidence))
    facts = (found.kind.replace("_", " "), commits, " ".join(found.scope))
    print(output.styled(f"    {shorten(' · '.join(filter(None, facts)), 120)}", dim=True))


def _print_drift(behind: Sequence[Drift]) -> None:
    for each in behind:
        print(output.styled(output.inert_line(f"{each.adr} {each.title}"), fg="yellow"))
        where = f" ({each.commit[:7]}, {each.date})" if each.commit else ""
        output.say(
            f"    {output.inert_line(each.message)}{where}\n    {output.inert_line(each.fix)}"
        )
