"""Asking an LLM whether added lines go against a record's prose. Its word is never taken alone."""

from collections.abc import Iterator, Sequence
from typing import Final

from pydantic import BaseModel, Field

from detectors.llm import LLMClient, LLMError, LLMSettings
from detectors.llm.client import load_prompt
from detectors.text import shorten
from lifecycle.core.errors import AdrlError, BadInput, input_errors
from lifecycle.enforce.checks import Checks
from lifecycle.enforce.results import Decision, Skipped
from lifecycle.enforce.uses import FileChange, Use
from lifecycle.formats.passages import plain
from lifecycle.records.catalog import Catalog

_MOST_CALLS: Final = 20
_RECORD_CHARS: Final = 8_000
_CODE_CHARS: Final = 8_000
_CONTEXT_LINES: Final = 3
_SHORTEST_QUOTE: Final = 15


class Objection(BaseModel):
    quote: str = Field(max_length=400, description="Copied exactly from the record.")
    line: int = Field(description="The number of a line that starts with +.")
    reason: str = Field(max_length=300)


class Review(BaseModel):
    objections: list[Objection] = Field(max_length=3)


def judge(
    catalog: Catalog, changes: Sequence[FileChange], decisions: list[Decision], checks: Checks
) -> None:
    """One call for each record and piece of a file, surest links first. Adds to `checks`."""
    with input_errors("bad_config"):
        settings = LLMSettings.from_environment(catalog.workspace.user_config.values)
    if settings is None:
        hint = "Set ADRL_LLM_MODEL, or leave out --llm."
        raise BadInput("llm_not_configured", "No LLM is configured.", hint)
    client = LLMClient(settings, cache_dir=catalog.workspace.cache_dir / "llm")
    by_path = {change.path: change for change in changes}
    questions = [
        (decision, by_path[path], piece)
        for decision in decisions
        for path in decision["files"]
        if path in by_path
        for piece in _pieces(by_path[path])
    ]
    for done, (decision, change, piece) in enumerate(questions[:_MOST_CALLS], 1):
        record = decision["file"]
        text = _prose(catalog, record)
        for objection in _ask(client, decision, text, change.path, piece).objections:
            quote, line = plain(objection.quote).strip('"“” '), objection.line
            is_quoted = len(quote) >= _SHORTEST_QUOTE and quote in plain(text)
            is_added = line in change.added and change.after.lines[line - 1].strip()
            if (
                is_quoted
                and is_added
                and not checks.is_waived(record, change.after, Use("pattern", "", line))
            ):
                message = f"May go against {decision['id']}: {shorten(objection.reason)}"
                checks.add(record, change.path, line, "contradiction", message, quote, "llm")
        catalog.workspace.progress("Asking the LLM", done, min(len(questions), _MOST_CALLS))
    for path in dict.fromkeys(change.path for _, change, _ in questions[_MOST_CALLS:]):
        checks.skipped.append(Skipped(file=path, reason=f"past the LLM's {_MOST_CALLS} calls"))


def _ask(client: LLMClient, decision: Decision, text: str, path: str, piece: str) -> Review:
    data = {"status": decision["status"], "record": text, "file": path, "change": piece}
    try:
        return client.ask(load_prompt("enforcement/judge.v1"), data, Review)
    except LLMError as error:
        hint = "Check the model and its server, or leave out --llm."
        raise AdrlError(error.code, f"The LLM did not finish: {error.message}.", hint) from None


def _prose(catalog: Catalog, record: str) -> str:
    """The whole record, or where that is too long, the parts that bind."""
    text = catalog.text(record)
    if len(text) <= _RECORD_CHARS:
        return text
    fields = catalog.record(record)
    parts = [fields["title"], fields["decision"], fields["rationale"], *fields["consequences"]]
    return ("\n\n".join(parts) if fields["decision"] else text)[:_RECORD_CHARS]


def _pieces(change: FileChange) -> Iterator[str]:
    """The added lines, numbered and with their neighbours, in pieces that fit a call."""
    lines = change.after.lines
    added = {number for number in change.added if lines[number - 1].strip()}
    near = {n + step for n in added for step in range(-_CONTEXT_LINES, _CONTEXT_LINES + 1)}
    piece = ""
    for number in sorted(n for n in near if 0 < n <= len(lines)):
        if len(piece) > _CODE_CHARS:
            yield piece
            piece = ""
        piece += f"{'+' if number in added else ' '}{number}: {lines[number - 1][:300]}\n"
    if piece:
        yield piece
