"""The commands that publish: the static site, and diagrams."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Final

import click

from lifecycle.cli import output
from lifecycle.cli.app import App
from lifecycle.cli.commands import command, complete_id
from lifecycle.core.errors import missing_extra

if TYPE_CHECKING:
    from lifecycle.site.diagrams import Language

_EXTRA: Final = ("docutils", "jinja2", "mdit_py_plugins", "nh3", "pygments")
_MOST_WARNINGS: Final = 10


@command("site")
@click.argument("out", type=click.Path(path_type=Path))
@click.option("--title", help="The project's name. Default: `site.title`, or the root folder's.")
def site(app: App, out: Path, title: str | None) -> None:
    """Build a static site of the decisions and epics in the folder OUT.

    It works from a file or any web server, with no network. Files in OUT that adrl did not write
    are left alone.

    \b
    Examples:
      adrl site public
      adrl site public --dir ../billing/doc/adr --title Billing
    """
    if not all(map(find_spec, _EXTRA)):
        raise missing_extra("site", "`adrl site`")
    from lifecycle.site.build import build_site

    app.own_queries.warn_of_problems()
    built = build_site(app.own_queries, out, title=title)
    if not app.json:
        for warning in built.warnings[:_MOST_WARNINGS]:
            output.warn(warning)
        if (more := len(built.warnings) - _MOST_WARNINGS) > 0:
            output.warn(f"And {more:,} more; --json lists them all.")
    counts = _count(built.records, "record")
    counts += f" and {_count(built.epics, 'epic')}" if built.epics else ""
    app.emit(built._asdict(), f"Built a site of {counts}. Open {built.home}")


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@command("diagram")
@click.argument("subject", type=click.Choice(["decisions", "adr", "epic"]), default="decisions")
@click.option(
    "--format",
    "language",
    type=click.Choice(["mermaid", "dot"], case_sensitive=False),
    default="mermaid",
    show_default=True,
    help="DOT is for Graphviz.",
)
@click.option("--linked", is_flag=True, help="Leave out records that have no links.")
@click.option("--around", metavar="ID", shell_complete=complete_id, help="Start from this record.")
@click.option(
    "--depth",
    type=click.IntRange(min=0),
    default=2,
    show_default=True,
    help="How many links to follow with --around.",
)
@click.option("--hide", multiple=True, metavar="NAME", help="Leave out a machine's event or state.")
def diagram(
    app: App,
    subject: str,
    language: "Language",
    linked: bool,
    around: str | None,
    depth: int,
    hide: tuple[str, ...],
) -> None:
    """Print the decision graph or a state machine, as Mermaid or DOT.

    `decisions`, the default, is the records and their links; `adr` and `epic` are the machines.

    \b
    Examples:
      adrl diagram --linked
      adrl diagram --around 7 --format dot
      adrl diagram adr --hide undo --hide unknown
    """
    from lifecycle.site.decisions import Decisions
    from lifecycle.site.diagrams import connected_to, decision_diagram, machine_diagram

    if subject != "decisions":
        if linked or around:
            raise click.UsageError("--linked and --around are for the decision graph.")
        text = machine_diagram(subject, language, hide=hide)
    else:
        if hide:
            raise click.UsageError("--hide is for the `adr` and `epic` machines.")
        decisions = Decisions(dict(record) for record in app.own_queries.records())
        app.own_queries.warn_of_problems()
        ids = {each for each in decisions.by_id if not linked or decisions.edges_of(each)}
        if around:
            centre = app.own_queries.record(around)["id"]
            ids = connected_to(decisions, centre, depth)
        text = decision_diagram(decisions, language, only=ids)
    app.emit({"subject": subject, "format": language, "text": text}, text.rstrip("\n"))
