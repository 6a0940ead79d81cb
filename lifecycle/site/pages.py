"""What the board, the timeline and the site's search work on.

The search gets the command's word lists and weights, so that the two cannot drift apart.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Final, NamedTuple, TypedDict

from detectors import words
from lifecycle.core.adr.vocabulary import RETIRED, ADRStatus
from lifecycle.core.epic.vocabulary import EpicState
from lifecycle.core.errors import AdrlError
from lifecycle.planning.results import EpicView, Json
from lifecycle.planning.session import Store
from lifecycle.planning.views import view_of
from lifecycle.project.workspace import Workspace
from lifecycle.search import query, word_index
from lifecycle.search.gist import Gist
from lifecycle.site.decisions import Decisions, Record, label_of
from lifecycle.site.finishing import Body

_COLUMN_OF: Final = {
    EpicState.PLANNED: "Planned",
    EpicState.READY: "Under way",
    EpicState.IN_PROGRESS: "Under way",
    EpicState.IMPLEMENTED: "Under way",
    EpicState.VERIFIED: "Under way",
    EpicState.BLOCKED: "Held up",
    EpicState.DEFERRED: "Held up",
    EpicState.DONE: "Closed",
    EpicState.CANCELLED: "Closed",
}

SIGNALS: Final = {
    "lisa_ready": "An option was chosen",
    "tick": "Work began",
    "ralph_done": "The work was handed in for review",
    "ralph_blocked": "The implementer met an obstacle",
    "bart_ok": "The review passed",
    "bart_fail_implementation": "The review asked for changes",
    "bart_fail_viability": "The review found that the option cannot work",
    "bart_fail_adr": "The review found the decision wrong",
    "lisa_redecide": "Another option was chosen",
    "rework": "It was sent back for more work",
    "lovejoy_merge": "It was merged",
    "block": "It was blocked",
    "defer": "It was put off",
    "resume": "It was taken up again",
    "cancel": "It was cancelled",
}

_VERBS: Final = {
    "confirmed": "Confirmed",
    "partially_confirmed": "Confirmed with caveats",
    "invalidated": "Invalidated",
    "edit": "Edited",
    "link": "Linked",
    "unlink": "Unlinked",
    "renumber": "Renumbered",
}


def read_epics(workspace: Workspace, warn: Callable[[str], None]) -> list[Json]:
    """In the plan's order. A broken plan costs the board, not the site."""
    try:
        with Store(workspace).reading() as session:
            for problem in session.plan.unreadable.values():
                warn(f"Skipped: {problem.message}")
            views = [view_of(session, session.epic(epic.id)) for epic in session.plan.in_order()]
    except AdrlError as error:
        warn(f"The epics are left out: {error.message}")
        return []
    titles = {view["id"]: view["title"] for view in views}
    return [_for_showing(view, titles) for view in views]


def columns_of(epics: list[Json]) -> dict[str, list[Json]]:
    return {
        column: [epic for epic in epics if _COLUMN_OF[epic["state"]] == column]
        for column in dict.fromkeys(_COLUMN_OF.values())
    }


def _for_showing(view: EpicView, titles: dict[str, str]) -> Json:
    """With titles and plain words in place of ids and signal names."""
    chosen = view["decisions"][-1]["option"]["id"] if view["decisions"] else None
    options = [
        {
            **option,
            "passes": option["earlier_passes"] + option["passes"],
            "outcome": "failed" if option["failure"] else "chosen" * (option["id"] == chosen),
        }
        for option in view["options"]
    ]
    # While a hypothesis is open, any review was of an earlier one.
    is_judged = view["reviews"] and view["adr_status"] != "proposed"
    verdict = view["reviews"][-1]["verdict"] if is_judged else ""
    moves = [{**s, "what": SIGNALS[s["event"]]} for s in view["history"] if s["event"] in SIGNALS]
    reason = view["reason"]
    for option in view["options"]:
        reason = reason.replace(f"Option {option['id']} failed", f"“{option['title']}” failed")
    holder, comma, rest = view["waits_for"].partition(",")
    return {
        **view,
        "options": options,
        "verdict": verdict,
        "history": moves,
        "reason": reason,
        "waits_for": titles.get(holder, holder) + comma + rest,
    }


class Moment(NamedTuple):
    #: An ISO date, with the time where that is known. Empty for a record with no date.
    at: str
    verb: str
    #: The status that the record moved to.
    status: str
    why: str
    record: Record


def verb_of(entry: Record) -> str:
    """A history entry's event, as a person would say it."""
    event, status = entry["event"], entry["to"]
    if event == "undo":
        return f"Undone, back to {status}"
    if event == "create":
        return "Proposed" if status == "proposed" else f"Recorded as {status}"
    plain = status if entry["from"] != status else event.replace("_", " ")
    return _VERBS.get(event, str(plain).capitalize())


def by_month(decisions: Decisions) -> dict[str, list[Moment]]:
    """Keyed by `YYYY-MM`. Records with no date come last, under the empty key."""
    moments = [
        moment for record in decisions.by_id.values() for moment in _moments(record, decisions)
    ]
    months = defaultdict(list)
    moments.sort(key=lambda each: each.at)
    for moment in reversed(moments):
        months[moment.at[:7]].append(moment)
    return months


def _moments(record: Record, decisions: Decisions) -> Iterator[Moment]:
    moves = [entry for entry in record["history"] if entry["from"] != entry["to"]]
    was_written_by_hand = not any(entry["from"] is None for entry in moves)
    if was_written_by_hand and (record["date"] or not moves):
        status = moves[0]["from"] if moves else record["status"]
        yield Moment(record["date"] or "", "Recorded", status, "", record)
    for entry in moves:
        why = entry["reason"] or entry["evidence"]
        yield Moment(entry["at"], verb_of(entry), entry["to"], why, record)
    # A hand-written record does not date its own end, but its successor's date does.
    if not moves and record["status"] == ADRStatus.SUPERSEDED:
        successors = (decisions.by_id.get(other) for other in record["superseded_by"])
        dated = [each for each in successors if each and each["date"]]
        if first := min(dated, key=lambda each: each["date"], default=None):
            why = f"By {label_of(first)} {first['title']}"
            when = max(first["date"], record["date"] or "")
            yield Moment(when, "Superseded", record["status"], why, record)


class Searchable(TypedDict):
    id: str
    number: int | None
    status: str
    #: The fields of a `Gist`.
    gist: dict[str, str]
    #: The page's prose, from which an excerpt may be taken.
    text: str
    #: What is searched but not shown.
    aside: str
    #: The pages of the records that are in force in its place.
    heirs: list[str]


def searchable_record(record: Record, gist: Gist, body: Body, decisions: Decisions) -> Searchable:
    heirs = decisions.in_force_instead(record["id"]) if record["status"] in RETIRED else []
    reasons = [entry[key] for entry in record["history"] for key in ("reason", "evidence")]
    lists = [item for key in ("caveats", "learnings", "scope", "deciders") for item in record[key]]
    return Searchable(
        id=record["id"],
        number=record["number"],
        status=record["status"],
        gist=gist._asdict(),
        text=body.text,
        aside=" ".join([body.code, *lists, *reasons, record["file"]]),
        heirs=[heir["url"] for heir in heirs[:10]],
    )


def searchable_epic(epic: Mapping[str, Any]) -> Searchable:
    options = [f"{option['title']}: {option['approach']}" for option in epic["options"]]
    evidence = [review["evidence"] for review in epic["reviews"]]
    debt = [item["text"] for item in epic["debt"]]
    parts = [epic["intent"], *epic["acceptance_criteria"], *options, *evidence, *epic["learnings"]]
    return Searchable(
        id=epic["id"],
        number=None,
        status="",
        gist=Gist(epic["title"], "", "", "", "")._asdict(),
        text=" ".join([*parts, *debt]),
        aside="",
        heirs=[],
    )


def search_script(pages: Mapping[str, Searchable]) -> bytes:
    """A script, since a page that is opened from disk may load one but may not fetch data."""
    rules = {
        "accents": words.ACCENTS,
        "unspaced": words.UNSPACED,
        "plainLetters": {chr(code): plain for code, plain in words.PLAIN_LETTERS.items()},
        "stopWords": sorted(words.STOP_WORDS),
        "askingWords": sorted(words.ASKING_WORDS),
        "synonyms": word_index.groups(),
        "british": word_index.BRITISH,
        "lastLatin": word_index.LAST_LATIN,
        "statusPrior": query.STATUS_PRIOR,
        "bonuses": word_index.BONUSES,
        "weights": {
            "guess": word_index.GUESS_WEIGHT,
            "pair": word_index.PAIR_WEIGHT,
            "synonym": word_index.SYNONYM_WEIGHT,
            "asking": word_index.ASKING_WEIGHT,
            "quote": word_index.QUOTE_WEIGHT,
        },
    }
    return f"adrlSearch({json.dumps({'rules': rules, 'pages': pages})});\n".encode()
