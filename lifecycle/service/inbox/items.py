"""An inbox item, how it is cleaned for storage, and when two items are the same."""

import re
from collections.abc import Sequence
from typing import Any, Final, NamedTuple, TypedDict

from lifecycle.core.adr.vocabulary import ADRTrigger, member
from lifecycle.core.errors import BadInput
from lifecycle.text.digests import digest
from lifecycle.text.lines import shorten

ID_PREFIX: Final = "in-"
MAX_TEXT_CHARS: Final = 20_000
_MAX_TITLE_CHARS: Final = 200
_MAX_ENTRIES: Final = 100

_TEXTS: Final = ("title", "context", "decision", "rationale", "exchange", "source", "session")
_LISTS: Final = ("alternatives", "consequences", "scope", "tags", "evidence", "forbids")
_TURNED_DOWN: Final = r"(?i)\b(?:instead of|rather than|over|not|never|no|from|with)\b|n['’]t\b"


class Item(NamedTuple):
    """Something that may be a decision. It binds nobody."""

    title: str
    decision: str = ""
    context: str = ""
    rationale: str = ""
    alternatives: Sequence[str] = ()
    scope: Sequence[str] = ()
    confidence: float = 0.5
    #: Where it was found, in a word or two: "plan", "prompt", "discover".
    source: str = ""
    #: The words that it came from. Shown at review, and not copied into the record.
    exchange: str = ""
    #: The conversation that it was last heard in.
    session: str = ""
    trigger: str = ADRTrigger.IMPLEMENTATION_CHOICE.value
    #: The day that it was decided, as YYYY-MM-DD. Today, if left empty.
    date: str = ""
    consequences: Sequence[str] = ()
    tags: Sequence[str] = ()
    #: The commits and files that show it.
    evidence: Sequence[str] = ()
    #: Dependencies that it replaced. Keeping the item suggests a rule against them.
    forbids: Sequence[str] = ()
    #: Tells a repeat of the same event. By default it is made from the title and the exchange.
    key: str = ""
    #: The inbox sets these three.
    id: str = ""
    times_heard: int = 1
    edited: bool = False

    def as_json(self) -> dict[str, Any]:
        fields = {name: value for name, value in self._asdict().items() if name != "key"}
        return {"id": self.id} | fields | {name: list(fields[name]) for name in _LISTS}


class ItemChanges(TypedDict, total=False):
    """The fields that can be replaced. None leaves one as it is."""

    title: str | None
    context: str | None
    decision: str | None
    rationale: str | None
    alternatives: Sequence[str] | None
    consequences: Sequence[str] | None
    scope: Sequence[str] | None
    tags: Sequence[str] | None


def item_id(key: str) -> str:
    return ID_PREFIX + digest(key.encode(errors="replace"), 4)


def cleaned(item: Item) -> Item:
    """The item with secrets redacted and long text cut. Refuses fields of the wrong type."""
    fields: dict[str, Any] = {name: _text(name, getattr(item, name)) for name in _TEXTS}
    for name in _LISTS:
        given = getattr(item, name)
        entries = given if isinstance(given, list | tuple) else [given]
        texts = dict.fromkeys(_text(name, entry) for entry in entries)
        fields[name] = tuple(filter(None, texts))[:_MAX_ENTRIES]
    fields["title"] = shorten(fields["title"], _MAX_TITLE_CHARS)
    if not fields["title"]:
        raise BadInput("bad_input", "An inbox item needs a title.", "Name the choice in a line.")
    fields["trigger"] = member(ADRTrigger, item.trigger, "trigger").value
    fields["confidence"] = round(min(1.0, max(0.0, item.confidence)), 3)
    return item._replace(**fields)


def _text(name: str, value: object) -> str:
    from detectors.redaction import redact

    if not isinstance(value, str):
        raise BadInput("bad_input", f"`{name}` must be text.", "Pass it as a string.")
    # Redacted before the last cut, which could leave half a secret that no pattern knows.
    text = redact(value[: 2 * MAX_TEXT_CHARS].encode(errors="replace").decode()).strip()
    return text if len(text) <= MAX_TEXT_CHARS else f"{text[: MAX_TEXT_CHARS - 1]}…"


def wording(title: str) -> str:
    """A title's telling words in a fixed order, so that a restatement gives the same string.

    Words stay on their side of "instead of" or "not", so opposite choices differ.
    """
    from lifecycle.text.words import STOP_WORDS, split

    sides = (
        sorted({word.removesuffix("s") for word in split(side) if word not in STOP_WORDS})
        for side in re.split(_TURNED_DOWN, title)
    )
    words = "|".join(map(" ".join, sides))
    return words if words.strip("|") else title.casefold()


def joined(item: Item, restatement: Item) -> Item:
    """The item, with what a restatement adds. Text that it already has is left alone."""
    exchange = item.exchange
    if restatement.exchange not in exchange:
        exchange = f"{exchange}\n\n{restatement.exchange}"
    return item._replace(
        context=item.context or restatement.context,
        decision=item.decision or restatement.decision,
        rationale=item.rationale or restatement.rationale,
        alternatives=(*item.alternatives, *restatement.alternatives),
        scope=(*item.scope, *restatement.scope),
        evidence=(*item.evidence, *restatement.evidence),
        confidence=max(item.confidence, restatement.confidence),
        exchange=exchange,
        session=restatement.session or item.session,
        times_heard=item.times_heard + 1,
    )
