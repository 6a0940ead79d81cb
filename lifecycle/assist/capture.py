"""The `capture` request: the decisions in a conversation, or in another tool's files."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Final, TypeVar

from pydantic import Field

from detectors.results import Draft
from detectors.screening import gives_orders
from detectors.text import content_stems, counted, keywords, shorten, words
from detectors.titles import stands_alone
from lifecycle.assist.protocol import (
    Answer,
    Applied,
    Kind,
    Material,
    Problem,
    Shape,
    Task,
    is_quoted,
    size_of,
)
from lifecycle.capture import digest
from lifecycle.capture.digest import Turn, ends_of
from lifecycle.capture.inbox import ID_PREFIX, Inbox, item_id
from lifecycle.codebase.files import list_files
from lifecycle.codebase.globs import matches
from lifecycle.core.adr.vocabulary import IN_FORCE, ADRStatus, ADRTrigger
from lifecycle.search.query import search

#: The sources of the items that the hooks queue without a model.
_GUESSED: Final = ("answer", "reply", "prompt", "plan", "label", "remark", "convention")
_SPEAKERS: Final = {"plan": "plan", "file": "text", "item": "text"}
_TRIGGERS: Final = {"answer": ADRTrigger.CLARIFYING_QUESTION, "file": ADRTrigger.TASK_REVIEW}
_MOST_GUESSES: Final = 4
_MOST_NEARBY: Final = 10
#: Left in a request for the records near it.
_NEARBY_CHARS: Final = 7_000
#: How much of a reason must be the material's own words.
_LEAST_SHARED: Final = 0.7

Part = TypeVar("Part")


class Decision(Shape):
    quote: str = Field(max_length=1_000)
    title: str = Field(max_length=120)
    context: str = Field("", max_length=2_000)
    decision: str = Field(min_length=1, max_length=2_000)
    rationale: str = Field("", max_length=2_000)
    alternatives: tuple[str, ...] = ()
    scope: tuple[str, ...] = ()
    repeats: str | None = None
    supersedes: str | None = None


class Heard(Decision):
    turn: int | None = None


class Decisions(Shape):
    decisions: list[Heard] = Field(max_length=40)


class Drafting(Kind[Answer]):
    """What the kinds that draft decisions share: the records nearby, and the checks on a draft."""

    def batches(self, parts: Sequence[Part], sizes: Sequence[int]) -> Iterator[list[Part]]:
        """The parts in order, as many at a time as fit in a request."""
        batch: list[Part] = []
        left = room = self.room() - _NEARBY_CHARS
        for part, size in zip(parts, sizes, strict=True):
            if batch and size > left:
                yield batch
                batch, left = [], room
            batch.append(part)
            left -= size
        yield from [batch] if batch else ()

    def nearby(self, texts: Sequence[str], items: Sequence[Draft]) -> list[dict[str, str]]:
        """The standing records and the `items` that the texts may repeat or replace."""
        standing = (*IN_FORCE, ADRStatus.PROPOSED)
        queries = filter(None, (" ".join(keywords(text)[:40]) for text in texts))
        hits = [search(self.catalog, query, standing, 3, lexical=True) for query in queries]
        best = {h["id"]: h for rank in range(3) for each in hits for h in each[rank : rank + 1]}
        said = content_stems(" ".join(texts))
        near = sorted(items, key=lambda item: -len(content_stems(item.title) & said))
        rows = [(h["id"], h["title"], h["decision"]) for h in best.values()][:_MOST_NEARBY]
        rows += [(item.id, item.title, "") for item in near[: 3 * _MOST_NEARBY]]
        return [
            {
                "id": name,
                "says": shorten(title, 100) + shorten(f": {decision}", 140) * bool(decision),
            }
            for name, title, decision in rows
        ]

    def faults(self, where: str, given: Decision) -> Iterator[Problem]:
        if not stands_alone(given.title):
            message = "Name the choice and what it is for, so that it stands alone."
            yield Problem(where=f"{where}.title", message=message)
        if gives_orders(f"{given.quote}\n{given.title}\n{given.decision}"):
            yield Problem(where=where, message="This gives orders to its reader. Leave it out.")
        items = [name for name, entry in self.inbox.entries().items() if not entry.item.proposal]
        for part in ("repeats", "supersedes"):
            name = getattr(given, part)
            if name and name not in items and not self.catalog.path_of(name):
                message = "Give an id from `nearby`, or leave this out."
                yield Problem(where=f"{where}.{part}", message=message)

    def drafted(self, given: Decision, source: str) -> Draft:
        """Without a reason, an alternative or a scope that the `source` does not bear out."""
        known = content_stems(source)

        def is_borne_out(text: str) -> bool:
            stems = content_stems(" ".join(keywords(text)) or text)
            figures = set(filter(str.isdigit, words(text)))
            return len(stems & known) >= _LEAST_SHARED * len(stems) and figures <= known

        if not is_borne_out(given.rationale):
            self.workspace.warn(f'"{given.title}" gets no reason: the material does not give it.')
        return Draft(
            given.title,
            given.decision,
            given.context,
            given.rationale if is_borne_out(given.rationale) else "",
            list(filter(is_borne_out, given.alternatives)),
            [glob for glob in given.scope if self._is_a_place(glob, source)],
            confidence=0.9,
            supersedes=given.supersedes or "",
            edited=True,
        )

    def _is_a_place(self, glob: str, source: str) -> bool:
        """A plan may name a file that is not there yet."""
        is_inside = glob.strip("*/") and not glob.startswith(("/", "~")) and ".." not in glob
        is_named = "/" in glob and glob.rstrip("*") in source
        return bool(is_inside) and (is_named or any(matches(glob, file) for file in self.files))

    @cached_property
    def files(self) -> list[str]:
        return list_files(self.workspace)

    @cached_property
    def inbox(self) -> Inbox:
        return Inbox(self.workspace)


class Capture(Drafting[Decisions]):
    """Write up the decisions that recent conversations made."""

    name = "capture"
    prompt = "assist/capture.v1"
    answer_model = Decisions

    def tasks(self) -> Iterator[Task]:
        """The latest conversation first, then files, then guesses whose conversation is gone."""
        turns = digest.waiting(self.workspace)
        groups: dict[str, list[Turn]] = defaultdict(list)
        for turn in turns:
            groups["" if turn.kind == "file" else f"conversation {turn.session}"].append(turn)
        files = groups.pop("", [])
        heard = {item.id for turn in turns for item in self._guessed_from(turn)}
        alone = [
            Turn("item", ends_of(item.exchange, 3_000, 2_000), "", item.id, item.date)
            for name, item in self._guesses.items()
            if name == item.id and name not in heard
        ]
        for group in (*reversed(groups.values()), files, alone):
            for batch in self.batches(group, [size_of(turn[1:3]) + 60 for turn in group]):
                yield Task(" ".join(turn.key for turn in batch), _subject(batch), batch)

    def material(self, task: Task) -> Material:
        turns: list[Turn] = task.data
        shown = [
            {"n": n}
            | ({"file" if turn.kind == "file" else "agent": turn.offer} if turn.offer else {})
            | {_SPEAKERS.get(turn.kind, "person"): turn.text}
            for n, turn in enumerate(turns, 1)
        ]
        own = {item.id for turn in turns for item in self._guessed_from(turn)}
        others = [i for i in self.inbox.items() if i.id not in own and not i.proposal]
        texts = [f"{turn.text[:400]} {turn.offer[-200:]}" for turn in turns]
        return {"turns": shown, "nearby": self.nearby(texts, others)}

    def problems(self, task: Task, answer: Decisions) -> Iterator[Problem]:
        for at, given in enumerate(answer.decisions):
            if _turn_of(given, task.data) is None:
                message = "Copy words from the `person`, `plan` or `text` of turn `n`."
                yield Problem(where=f"decisions.{at}.quote", message=message)
            yield from self.faults(f"decisions.{at}", given)

    def apply(self, task: Task, answer: Decisions) -> Applied:
        """A guess from these turns is written up where the answer bears it out, and else goes."""
        turns: list[Turn] = task.data
        guesses = {item.id: item for turn in turns for item in self._guessed_from(turn)}
        whole = "\n".join(f"{turn.offer}\n{turn.text}" for turn in turns)
        drafts: list[Draft] = []
        for given in answer.decisions:
            turn = _turn_of(given, turns)
            assert turn
            if given.repeats and not given.repeats.startswith(ID_PREFIX):
                continue
            is_file = turn.kind == "file"
            own = (guesses.pop(i.id) for i in self._guessed_from(turn) if i.id in guesses)
            guess = Draft("", id=given.repeats) if given.repeats else next(own, Draft(""))
            draft = self.drafted(given, f"{turn.offer}\n{turn.text}" if is_file else whole)
            earlier = sum(each.key.startswith(turn.key) for each in drafts)
            drafts.append(
                draft._replace(
                    id=guess.id,
                    key=f"{turn.key}/{earlier}",
                    scope=draft.scope or guess.scope,
                    source="file" if is_file else "conversation",
                    exchange=given.quote if is_file or turn.kind == "plan" else turn.shown(),
                    evidence=[turn.offer.partition(": ")[0]] if is_file else (),
                    session="" if is_file else guess.session or turn.session,
                    date=turn.date,
                    trigger=_TRIGGERS.get(turn.kind, ADRTrigger.IMPLEMENTATION_CHOICE),
                )
            )
        items = self.inbox.write_up(drafts, withdrawn=list(guesses))
        keys = [turn.key for turn in turns]
        digest.forget(self.workspace, keys)
        return Applied(items, note=keys)

    @cached_property
    def _guesses(self) -> dict[str, Draft]:
        """The offline items that nobody has written up, by the id of each event that gave one."""
        return {
            alias: entry.item
            for entry in self.inbox.entries().values()
            if entry.state == "waiting" and entry.item.source in _GUESSED and not entry.item.edited
            for alias in entry.aliases
        }

    def _guessed_from(self, turn: Turn) -> list[Draft]:
        names = [turn.session, *(item_id(f"{turn.key}/{n}") for n in range(_MOST_GUESSES))]
        return [self._guesses[name] for name in names if name in self._guesses]


def _turn_of(given: Heard, turns: Sequence[Turn]) -> Turn | None:
    """The turn that holds the quote. One word will do for a numbered turn, or if it is all."""
    if given.turn is not None:
        turns = turns[max(given.turn - 1, 0) : given.turn]
    most = 3 if given.turn is None else 1
    holding = (t for t in turns if is_quoted(given.quote, t.text, min(most, len(words(t.text)))))
    return next(holding, None)


def _subject(turns: Sequence[Turn]) -> str:
    first = turns[0]
    if first.kind == "file":
        return f"{counted(len(turns), 'file')}, from {first.offer}"
    if first.kind == "item":
        return f"{counted(len(turns), 'guess', 'guesses')} in the inbox"
    return f"A conversation of {first.date}: {first.text}"
