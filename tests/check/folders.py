"""Hand-written records, and what `check` says of them."""

import datetime as dt

from lifecycle.check.run import check
from lifecycle.project.workspace import Workspace

FOLDER = "doc/adr"
#: The line of a record's status.
STATUS = 7


def record(project, name, status="Accepted", *, body="", date=None):
    """In the style of adr-tools."""
    stem = name.removesuffix("/index.md").rpartition("/")[2].removesuffix(".md")
    number, _, slug = stem.partition("-")
    title = f"{int(number)}. Use {slug}" if number.isdigit() else f"Use {stem}"
    return project.write(
        f"{FOLDER}/{name}",
        f"# {title}\n\nDate: {date or dt.date.today()}\n\n## Status\n\n{status}\n\n"
        f"## Context\n\nWe need {slug}.\n\n## Decision\n\nUse {slug}.\n{body}",
    )


def rewrite(file, old, new):
    text = file.read_text()
    assert old in text
    file.write_text(text.replace(old, new, 1))


def findings(project, base=None):
    return check(Workspace.open(project.root), base=base)


def errors(project, base=None):
    return [(each.file, each.code) for each in findings(project, base) if each.is_error]


def warnings(project, base=None):
    return [(each.file, each.code) for each in findings(project, base) if not each.is_error]
