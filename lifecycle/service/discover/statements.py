"""Candidates from what commit messages say: stated decisions, and reverts that give a reason."""

import re
from collections.abc import Iterator, Sequence
from math import log2
from typing import Final

from lifecycle.service.discover import messages
from lifecycle.service.discover.candidate import Discovery, Evidence
from lifecycle.service.discover.commits import Commit, Landing
from lifecycle.service.discover.reach import Reach, globs_for
from lifecycle.service.discover.tools import tool_names
from lifecycle.service.inbox.items import wording
from lifecycle.text.lines import shorten

_REVERT: Final = re.compile(r'(?i)^(?:revert(?:s|ed|ing)?|back out|roll ?back)\b:? *"?(.+?)"?$')
_SIDES: Final = tuple(
    re.compile(rf"(?i)\b{sides}(?: (?:for|in|because)\b|[,;(]|$)")
    for sides in (
        r"from (?P<old>.+?) to (?P<new>.+?)",
        r"(?:replac|swap)\w+ (?P<old>.+?) (?:with|by|for) (?P<new>.+?)",
        r"(?:use|using|prefer) (?P<new>.+?) (?:instead of|rather than|over) (?P<old>.+?)",
    )
)
#: Words for what is costly to change, and for what is not.
STRUCTURAL: Final = re.compile(
    r"(?i)\b(?:architect\w+|monorepo|monolith|microservices?|workspaces?|protocols?|databases?"
    r"|schema"
    r"|storage|datastore|backend|runtime|framework|licen[cs]e|queues?|transport|encryption|plugins?"
    r"|authentication|public api|(?:a?sync|synchronous|asynchronous)|threads?|concurrency|esm"
    r"|serializ\w+|layers?|crates?|engine|edition|http/?[23]|wire format|idempoten\w+|cach(?:e"
    r"|ing))\b"
)
_TRIVIAL: Final = re.compile(
    r"(?i)\b(?:typos?|readme|comments?|docs?|docstrings?|documentation|links?|urls?|badges?|tests?"
    r"|specs?|lint\w*|whitespace|variables?|const|imports?|icons?|colou?rs?|buttons?|wording"
    r"|labels?"
    r"|examples?|changelog|warnings?|messages?|logs?|adrs?|wip|fix\w*|helpers?|folder|directory)\b"
)
_LEAST_WEIGHT: Final = 1.5
_LARGE_REMOVAL: Final = 8


def statements(landings: Sequence[Landing], reach: Reach) -> Iterator[Discovery]:
    commits = [c for each in landings for c in (*each.merged, each.commit) if not c.is_bot]
    folders = {"/".join(path.split("/")[:-1][:depth]) for path in reach.files for depth in (1, 2)}
    last_said = {messages.headline(c.subject).lower(): at for at, c in enumerate(commits)}
    undone = {
        messages.headline(revert[1]).lower(): at
        for at, commit in enumerate(commits)
        if (revert := _reverted(commit))
    }
    # Of a series, such as each old version's loss of support, the latest stands for all.
    series: dict[str, Discovery] = {}
    for at, commit in enumerate(commits):
        headline = messages.headline(commit.subject)
        if (not commit.file_count and not commit.body) or undone.get(headline.lower(), -1) > at:
            continue
        if reverted := _reverted(commit):
            what = messages.headline(reverted[1])
            is_back = last_said.get(what.lower(), -1) > at or _REVERT.match(what)
            found = None if is_back else _revert(commit, what)
        else:
            found = _statement(commit, headline)
        if found and found.title and found.weight >= _LEAST_WEIGHT:
            alive = [f"{folder}/x" for folder in commit.folders if folder in folders]
            scope = globs_for(alive)
            # What was said of code that is all gone is history, not guidance.
            weight = found.weight - bool(commit.folders and not alive)
            name = wording(re.sub(r"\d+\.\d+", "", found.title))
            series[name] = found._replace(scope=scope, weight=weight)
    yield from series.values()


def _reverted(commit: Commit) -> re.Match[str] | None:
    subject = re.sub(r"(?: \(#\d+\))+$", "", commit.subject)
    return _REVERT.match(subject) or _REVERT.match(messages.headline(subject))


def _statement(commit: Commit, headline: str) -> Discovery | None:
    trailers = messages.trailers(commit.body) if commit.body else []
    rejected = [text for name, text in trailers if name.startswith(("rejected", "alt", "consid"))]
    decided = [text for name, text in trailers if name.startswith("deci")]
    breaking = [text for name, text in trailers if name.startswith("breaking")]
    is_a_turn = bool(messages.CHANGE_OF_COURSE.match(headline))
    prose = (s for p in messages.paragraphs(commit.body) for s in messages.sentences(p))
    said = [sentence for sentence in prose if messages.DECIDED.search(sentence)]
    reason = messages.reason_in(commit.subject, commit.body)
    is_marked = breaking or re.match(r"\w+(?:\([^)]*\))?!:", commit.subject)
    if not (
        rejected
        or decided
        or is_marked
        or is_a_turn
        or said
        or _is_argued(commit, headline, reason)
    ):
        return None
    weight = subject_weight(headline) + _size(commit) + 0.9 * bool(reason) + 0.5 * is_a_turn
    is_ours = any(re.search(r"(?i)\bwe\b", sentence) for sentence in said)
    weight += 4 * bool(rejected or decided) + 0.7 * bool(is_marked) + (1.5 if is_ours else 0)
    sides = next(filter(None, (pattern.search(headline) for pattern in _SIDES)), None)
    chosen, replaced = ([sides[side].strip("`'\" ")] if sides else [] for side in ("new", "old"))
    title = as_title(decided[0] if decided else headline)
    return Discovery(
        key=commit.sha,
        title=title,
        kind="stated",
        date=commit.date or None,
        evidence=[Evidence(commit.sha, commit.file)],
        weight=weight,
        chosen=chosen,
        replaced=[*replaced, *(re.split(r" [|—–-] |[:;,] | \(| because ", r)[0] for r in rejected)],
        rationale=reason or next((text for text in rejected if re.search(r"\||because", text)), ""),
        context=f'Stated on {commit.date}, in "{commit.subject}".',
        decision=shorten(next(iter(decided + said + breaking), f"{title}."), 600),
        alternatives=[shorten(text.replace(" | ", ": ")) for text in (*replaced, *rejected)],
    )


def _is_argued(commit: Commit, headline: str, reason: str) -> bool:
    """A plain subject with a reason: on something structural, or on removing much code."""
    if not reason or not (verb := messages.MAY_BE_A_CHOICE.match(headline)):
        return False
    is_large = commit.file_count >= _LARGE_REMOVAL and not re.search(
        r"(?i)unused|dead|old", headline
    )
    return subject_weight(headline) > 0 or bool(verb["removal"] and is_large)


def _revert(commit: Commit, what: str) -> Discovery | None:
    body = re.sub(
        r"(?is)this reverts (?:commit|pull request) \S+(?:,\s+reversing.*?\w{40}\.)?",
        "",
        commit.body,
    )
    prose = next(messages.paragraphs(body), "")
    reason = messages.reason_in("", body) or (shorten(prose, 450) if prose.count(" ") > 2 else "")
    is_for_now = re.search(
        r"(?i)temporar|for now|accident|by mistake|re-?(?:land|apply)|until", body
    )
    if not reason or is_for_now or _REVERT.match(reason):
        return None
    original = re.findall(r"(?i)reverts commit ([0-9a-f]{40,64})", commit.body)
    is_a_turn = bool(messages.CHANGE_OF_COURSE.match(what))
    return Discovery(
        key=commit.sha,
        title=f'Revert "{shorten(what, 100)}"',
        kind="reverted",
        date=commit.date or None,
        evidence=[Evidence(sha, commit.file) for sha in (*original[:3], commit.sha)],
        weight=1.6 + subject_weight(what) + _size(commit) / 2 + 0.5 * is_a_turn,
        replaced=[what],
        rationale=reason,
        context=f'"{what}" was tried, and reverted on {commit.date}.',
        decision=f'Do not repeat "{what}".',
    )


def subject_weight(text: str) -> float:
    """Higher for words that name a well-known tool or a structure, lower for those of chores."""
    words = {word.lower().rstrip(".") for word in re.findall(r"[\w.#+-]+", text)}
    is_named = not words.isdisjoint(tool_names())
    return 0.9 * is_named + 0.9 * bool(STRUCTURAL.search(text)) - 1.5 * bool(_TRIVIAL.search(text))


def _size(commit: Commit) -> float:
    return min(2.2, 0.38 * log2(1 + commit.file_count))


def as_title(text: str) -> str:
    title = shorten(text, 120).rstrip(".:")
    is_a_word = title.partition(" ")[0].isalpha() and title.partition(" ")[0].islower()
    return title[0].upper() + title[1:] if is_a_word else title
