"""The commands that only read. They answer from the catalog, without loading the models."""

from collections.abc import Mapping
from typing import Any, Final

import click

from detectors.text import counted
from lifecycle.cli import output
from lifecycle.cli.commands import App, command, record_argument
from lifecycle.core.adr.vocabulary import ADRStatus
from lifecycle.project.record_names import is_candidate, number_of
from lifecycle.records.views import HistoryView, RecordView, Summary, status_words

status_option = click.option(
    "--status",
    "statuses",
    multiple=True,
    type=click.Choice([status.value for status in ADRStatus], case_sensitive=False),
    help="Only records with this status.",
)

_FACTS: Final = {
    "Date": "date",
    "File": "file",
    "Deciders": "deciders",
    "Tags": "tags",
    "Scope": "scope",
    "Task": "source_task_id",
    "Feature": "source_feature_id",
    "Epic": "source_epic_id",
}
_SECTIONS: Final = {
    "Context": "context",
    "Decision": "decision",
    "Rationale": "rationale",
    "Alternatives": "alternatives_considered",
    "Consequences": "consequences",
    "Caveats": "caveats",
    "Learnings": "learnings",
}


@command("list")
@status_option
@click.option("--markdown", is_flag=True, help="Print an index page for the ADR folder.")
def list_records(app: App, statuses: tuple[str, ...], markdown: bool) -> None:
    """List the records with their statuses.

    \b
    Examples:
      adrl list --status proposed
      adrl list --dir ../billing/doc/adr --json
    """
    rows = app.catalog.summaries(statuses)
    app.catalog.warn_of_problems()
    if app.json:
        output.print_json(rows)
    elif markdown:
        from lifecycle.site.diagrams import index_page

        output.say(index_page(rows).rstrip("\n"))
    elif rows:
        cells = [(row["id"], status_words(row), row["date"], _marked_title(row)) for row in rows]
        output.print_table(("ID", "Status", "Date", "Title"), cells)
    elif statuses:
        output.tell(f"No record is {' or '.join(statuses)}.")
    else:
        output.tell(f"No records in {app.workspace.describe_folders()}. Try `adrl new`, or --dir.")
    if not (app.json or markdown):
        _tell_of_passed_over(app)


def _tell_of_passed_over(app: App) -> None:
    pages = [app.workspace.folder_of(file).inner(file) for file in app.catalog.not_records()]
    # Most folders have a README and a template, and nobody wonders where those went.
    if any(is_candidate(page) or number_of(page) for page in pages):
        count = counted(len(pages), "page")
        output.tell(f"Passed over {count}. `adrl check --passed-over` names each, with the reason.")
    if "unused_folder" not in app.workspace.config.section("check").texts("ignore"):
        for folder in app.workspace.unused_folders():
            output.tell(f"{folder} holds records too, but is not read. See `adrl check`.")


def _marked_title(row: Summary) -> str:
    successors = ", ".join(row["superseded_by"])
    relation = "in favour of" if row["status"] == "rejected" else "superseded by"
    return f"{row['title']} ({relation} {successors})" if successors else row["title"]


@command("show")
@record_argument()
def show(app: App, id: str) -> None:
    """Show one record. ID is 4, 0004, ADR-0004 or a file name.

    \b
    Example:
      adrl show 4 --json
    """
    record = app.catalog.lookup(id)
    if app.json:
        output.print_json(record)
        return
    print(output.styled(output.inert_line(f"{record['id']}: {record['title']}"), bold=True))
    status = output.styled(record["status"], fg=output.STATUS_COLOURS.get(record["status"]))
    print(f"{'Status:':15}{status}{_remark(record)}")
    fields: Mapping[str, Any] = record
    facts = [(label, fields[field]) for label, field in _FACTS.items()]
    facts += [
        (link["kind"].replace("_", " ").capitalize(), link["target"]) for link in record["links"]
    ]
    for label, value in facts:
        if value:
            text = ", ".join(value) if isinstance(value, list) else value
            print(f"{label + ':':15}{output.inert_line(text)}")
    for heading, field in _SECTIONS.items():
        if value := fields[field]:
            print(f"\n{output.styled(heading, bold=True)}")
            text = "\n".join(f"- {item}" for item in value) if isinstance(value, list) else value
            output.say("\n".join(f"  {line}".rstrip() for line in text.splitlines()))
    if not (record["context"] or record["decision"] or record["history"]):
        output.say(f"\n{app.catalog.text(record['file']).strip()}")


def _remark(record: RecordView) -> str:
    if record["status"] == ADRStatus.UNKNOWN:
        stated = f' (the file says "{output.inert_line(record["stated_status"])}"; binds nothing)'
        return stated if record["stated_status"] else " (counts as in force)"
    last = next((e for e in reversed(record["history"]) if e["from"] != e["to"]), None)
    why = last and last["to"] == record["status"] and (last["reason"] or last["evidence"])
    return f" ({output.inert_line(why)})" if why else ""


@command("history")
@record_argument()
def history(app: App, id: str) -> None:
    """Show who changed a record, when and why.

    \b
    Example:
      adrl history 7
    """
    record = app.catalog.lookup(id)
    if app.json:
        output.print_json(record["history"])
    elif record["history"]:
        rows = [
            (e["at"][:16].replace("T", " "), e["actor"], e["event"], e["from"], e["to"], _why(e))
            for e in record["history"]
        ]
        output.print_table(("When", "Who", "Event", "From", "To", "Why"), rows)
    else:
        output.tell(f"{record['id']} has not been changed through adrl. `git log` knows its past.")


def _why(entry: HistoryView) -> str:
    parts = [
        entry["reason"],
        *entry["targets"],
        entry["evidence"],
        *entry["caveats"],
        entry["constraint"],
    ]
    return "; ".join(filter(None, parts))


def empty_notice(app: App) -> str:
    """Finding nothing in the wrong folder must not look like an answer."""
    if app.catalog.count():
        return ""
    return (
        f"There are no records in {app.workspace.describe_folders()}. --dir names another folder."
    )
