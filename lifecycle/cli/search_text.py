"""Answering `adrl search`. It needs no click, so that a plain question can skip loading that."""

from typing import TYPE_CHECKING, Any

from lifecycle.cli import output
from lifecycle.cli.app import App
from lifecycle.core.adr.vocabulary import ADRStatus
from lifecycle.text.lines import shorten
from lifecycle.text.passages import plain

if TYPE_CHECKING:
    from lifecycle.search.query import Hit

DEFAULT_LIMIT = 10


def answer(
    app: App, question: str, limit: int = DEFAULT_LIMIT, lexical: bool = False, **filters: Any
) -> None:
    from lifecycle.search.semantic import is_on

    hits = app.queries.search(question, limit=limit, lexical=lexical, **filters)
    app.queries.warn_of_problems()
    if app.json:
        output.print_json(hits)
    elif hits:
        print("\n\n".join(map(_described, hits)))
    else:
        is_by_words = not (lexical or any(filters.values()) or is_on(app.workspace))
        hint = " `adrl index --semantic` adds search by meaning." if is_by_words else ""
        output.tell(
            empty_notice(app) or f"No record in {app.workspace.describe_folders()} matches.{hint}"
        )


def empty_notice(app: App) -> str:
    """Finding nothing in the wrong folder must not look like an answer."""
    if app.queries.count():
        return ""
    return (
        f"There are no records in {app.workspace.describe_folders()}. --dir names another folder."
    )


def _described(hit: "Hit") -> str:
    status = hit["status"]
    heading = [
        output.styled(output.inert_line(hit["id"]), bold=True),
        output.styled(status, fg=output.STATUS_COLOURS.get(status)),
        hit["date"],
        output.styled(output.inert_line(hit["title"]), bold=True),
    ]
    notes = [] if hit["passage"] in plain(hit["why"]) else [hit["passage"]]
    if hit["superseded_by"]:
        notes.append(f"Superseded by {', '.join(hit['superseded_by'])}.")
    notes += [f"Now in force: {new['id']} {new['title']}" for new in hit["now_in_force"]]
    if hit["why"]:
        label = "Learned" if status == ADRStatus.REJECTED else "Deprecated"
        notes.append(f"{label}: {shorten(plain(hit['why']), 500)}")
    notes += [f"Caveat: {shorten(caveat, 300)}" for caveat in hit["caveats"]]
    lines = [f"  {output.inert_line(note)}" for note in notes if note]
    return "\n".join(["  ".join(filter(None, heading)), *lines])
