"""Strategies for records, payloads and the text that breaks Markdown stores."""

import datetime as dt
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Final

from hypothesis import strategies as st

from lifecycle.core.adr.model import ADREntity
from lifecycle.core.adr.vocabulary import ADRStatus, ADRTrigger

_FRAGMENTS: Final = json.loads(Path(__file__).with_name("fragments.json").read_text("utf-8"))


def awkward_text() -> st.SearchStrategy[str]:
    """Markup, control characters and other scripts. May be empty or blank."""
    piece = st.sampled_from(_FRAGMENTS) | st.text(st.characters(codec="utf-8"), max_size=6)
    return st.lists(piece, max_size=5).map("".join)


def statements() -> st.SearchStrategy[str]:
    """Awkward text that is never blank, as a title or a reason must be."""
    return awkward_text().map(lambda text: text if text.strip() else f"{text}x")


def moments() -> st.SearchStrategy[dt.datetime]:
    offsets = st.integers(-48, 56).map(lambda quarters: dt.timedelta(minutes=15 * quarters))
    zones = offsets.map(dt.timezone)
    return st.datetimes(dt.datetime(1990, 1, 1), dt.datetime(2090, 1, 1), timezones=zones)


def records(**fields: st.SearchStrategy[Any]) -> st.SearchStrategy[ADREntity]:
    """Drafts without links. A keyword replaces the strategy for that field."""
    texts = st.lists(statements(), max_size=2)
    defaults: dict[str, st.SearchStrategy[Any]] = {
        "title": statements(),
        "status": st.sampled_from([ADRStatus.PROPOSED, ADRStatus.ACCEPTED]),
        "trigger": st.sampled_from(ADRTrigger),
        "source_task_id": st.none() | statements(),
        "context": awkward_text(),
        "decision": statements(),
        "rationale": awkward_text(),
        "alternatives_considered": texts,
        "consequences": texts,
        "tags": texts,
        "scope": texts,
        "confidence": st.floats(0, 1),
        "created_at": moments(),
    }
    return st.fixed_dictionaries(defaults | fields).map(ADREntity.model_validate)


def verdict_payloads() -> st.SearchStrategy[dict[str, Any]]:
    """Keyword arguments for `verdict`. Some will be refused."""
    return st.fixed_dictionaries(
        {
            "verdict": st.sampled_from(["confirmed", "partially_confirmed", "invalidated"]),
            "evidence": awkward_text(),
            "caveats": st.lists(statements(), max_size=2),
            "constraint": awkward_text(),
        }
    )


def exchanges() -> st.SearchStrategy[tuple[str, str]]:
    """A question and an answer for a detector, of which some are decisions."""
    decisions = st.builds(
        "We will use {} instead of a file because {}".format,
        st.sampled_from(["PostgreSQL", "Kafka", "Redis"]),
        statements(),
    )
    questions = st.just("Which database should hold the orders?") | awkward_text()
    return st.tuples(questions, decisions | awkward_text())


def signal_inputs(signal: str, text: str, options: Sequence[str]) -> list[dict[str, Any]]:
    """Well-formed inputs of an epic signal, worded with `text`. A guard may still refuse some."""
    feedback = [{"text": text}]
    review = {"evidence": text, "retrospective": {"next_epic": text, "decomposability": text}}
    if signal in ("lisa_ready", "lisa_redecide"):
        choices = [{"option": option, "rationale": text} for option in options]
        return [*choices, *({**each, "rivals": {"missing": text}} for each in choices[:1])]
    if signal == "bart_ok":
        return [
            {"verdict": "confirmed", "feedback": feedback, **review},
            {"verdict": "partially_confirmed", "caveats": [text], **review},
            {"verdict": "partially_confirmed", "caveats": [], **review},
        ]
    if signal == "bart_fail_implementation":
        return [{"feedback": feedback}]
    if signal in ("bart_fail_viability", "bart_fail_adr"):
        found = {"evidence": text, "constraint": text}
        return [found, {**found, "feedback": feedback}]
    if signal == "ralph_blocked":
        return [{"evidence": text, "constraint": text}]
    if signal in ("ralph_done", "resume"):
        return [{}, {"summary" if signal == "ralph_done" else "answer": text}]
    return [{"reason": text} if signal in ("rework", "block", "defer", "cancel") else {}]


def signal_payloads(
    signal: str, options: Sequence[str] = ("a",)
) -> st.SearchStrategy[dict[str, Any]]:
    """`signal_inputs` in awkward text."""
    texts = statements().map(lambda text: f"x {text}".replace("\0", ""))
    return texts.flatmap(lambda text: st.sampled_from(signal_inputs(signal, text, options)))
