"""`adrl import`."""

from lifecycle.cli.app import App
from lifecycle.cli.commands import command
from lifecycle.text.lines import counted


@command("import", writes=True)
def import_log(app: App) -> None:
    """Split a one-file decision log, such as DECISIONS.md, into records.

    The log is left as it is, and entries that were imported before are skipped.

    \b
    Example:
      adrl import --dry-run
    """
    from lifecycle.service import log_import

    imported = log_import.import_log(app.workspace, **app.options)
    lines = [f"{each.location}: {each.title}" for each in imported]
    lines.append(f"Imported {counted(len(imported), 'decision')}. The log was not changed.")
    if app.dry_run:
        lines.append("This was a dry run: nothing was written.")
    document = {"changed": bool(imported), "records": [each._asdict() for each in imported]}
    app.emit(document, "\n".join(lines))
