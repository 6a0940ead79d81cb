"""Candidates from commit messages: a stated choice, a change of course, or a revert."""

import re
from collections.abc import Iterator, Sequence
from math import log2
from typing import Final

from detectors.comparison import keywords_of
from detectors.statements import sides
from detectors.technologies import tool_names
from detectors.text import shorten
from detectors.titles import shortened
from lifecycle.discover import messages
from lifecycle.discover.candidate import Discovery, Evidence
from lifecycle.discover.commits import Commit, Landing
from lifecycle.discover.timeline import Reach, globs_for

_REVERT: Final = re.compile(r'(?i)^(?:revert(?:s|ed|ing)?|back out|roll ?back)\b:? *"?(.+?)"?$')
#: Words for what is costly to change, and for what is not.
_STRUCTURAL: Final = re.compile(
    r"(?i)\b(?:architect\w+|monorepo|monolith|microservices?|workspaces?|protocols?|databases?"
    r"|schema|storage|datastore|backend|runtime|framework|licen[cs]e|queues?|transport|encryption"
    r"|plugins?|authentication|public api|a?sync(?:hronous)?|threads?|concurrency|esm|serializ\w+"
    r"|layers?|crates?|engine|edition|http/?[23]|wire format|idempoten\w+|cach\w+)\b"
)
_CHORE: Final = re.compile(r"(?i)\W*(?:fix|test|docs|style|perf)\b")
_TRIVIAL: Final = re.compile(
    r"(?i)\b(?:typos?|readme|comments?|docs?|docstrings?|documentation|links?|urls?|badges?|tests?"
    r"|specs?|lint\w*|whitespace|variables?|const|imports?|icons?|colou?rs?|buttons?|wording"
    r"|labels?|examples?|changelog|warnings?|messages?|logs?|adrs?|wip|fix\w*|helpers?|folder)\b"
)


def statements(landings: Sequence[Landing], reach: Reach, argued_too: bool) -> Iterator[Discovery]:
    """With `argued_too`, also any commit that gives a reason, which only a model can judge."""
    commits = [c for each in landings for c in (*each.merged, each.commit) if not c.is_bot]
    folders = {"/".join(path.split("/")[:-1][:depth]) for path in reach.files for depth in (1, 2)}
    last_said = {messages.headline(c.subject).lower(): at for at, c in enumerate(commits)}
    undone = {
        messages.headline(revert[1]).lower(): at
        for at, commit in enumerate(commits)
        if (revert := _reverted(commit))
    }
    # Of a series, such as each old version's loss of support, the latest stands for all.
    series: dict[tuple[str, ...], Discovery] = {}
    for at, commit in enumerate(commits):
        headline = messages.headline(commit.subject)
        if (not commit.file_count and not commit.body) or undone.get(headline.lower(), -1) > at:
            continue
        if reverted := _reverted(commit):
            what = messages.headline(reverted[1])
            is_back = last_said.get(what.lower(), -1) > at or _REVERT.match(what)
            found = None if is_back else _revert(commit, what)
        else:
            found = _statement(commit, headline, argued_too)
        if found and found.title:
            alive = [f"{folder}/x" for folder in commit.folders if folder in folders]
            scope = globs_for(alive)
            # What was said of code that is all gone is history, not guidance.
            weight = found.weight - bool(commit.folders and not alive)
            name = keywords_of(re.sub(r"\d+\.\d+", "", found.title))
            series[name] = found._replace(scope=scope, weight=weight, story=[commit])
    yield from series.values()


def _reverted(commit: Commit) -> re.Match[str] | None:
    subject = re.sub(r"(?: \(#\d+\))+$", "", commit.subject)
    return _REVERT.match(subject) or _REVERT.match(messages.headline(subject))


def _statement(commit: Commit, headline: str, argued_too: bool) -> Discovery | None:
    trailers = messages.trailers(commit.body) if commit.body else []
    rejected = [text for name, text in trailers if name.startswith(("rejected", "alt", "consid"))]
    decided = [text for name, text in trailers if name.startswith("deci")]
    breaking = [text for name, text in trailers if name.startswith("breaking")]
    is_a_turn = bool(messages.CHANGE_OF_COURSE.match(headline))
    is_marked = breaking or re.match(r"\w+(?:\([^)]*\))?!:", commit.subject)
    is_plain = rejected or decided or is_marked or is_a_turn
    if not (is_plain or (argued_too and commit.body)):
        return None
    reason = messages.reason_in(commit.subject, commit.body)
    weight = _subject_weight(headline) + _size(commit) + 0.9 * bool(reason) + 0.5 * is_a_turn
    weight += 4 * bool(rejected or decided) + 0.7 * bool(is_marked)
    weight -= 1.5 * bool(_CHORE.match(commit.subject))
    both = sides(headline)
    replaced = [name.strip("`'\" ") for name, _ in both.refused]
    chosen = [both.chosen] if both.chosen else []
    title = shortened(decided[0] if decided else headline)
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
        decision=shorten(next(iter(decided + breaking), f"{title}."), 600),
        alternatives=[shorten(text.replace(" | ", ": ")) for text in (*replaced, *rejected)],
    )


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
        weight=1.6 + _subject_weight(what) + _size(commit) / 2 + 0.5 * is_a_turn,
        replaced=[what],
        rationale=reason,
        context=f'"{what}" was tried, and reverted on {commit.date}.',
        decision=f'Do not repeat "{what}".',
    )


def _subject_weight(text: str) -> float:
    """Higher for words that name a well-known tool or a structure, lower for those of chores."""
    words = {word.lower().rstrip(".") for word in re.findall(r"[\w.#+-]+", text)}
    is_named = not words.isdisjoint(tool_names())
    return 0.9 * is_named + 0.9 * bool(_STRUCTURAL.search(text)) - 1.5 * bool(_TRIVIAL.search(text))


def _size(commit: Commit) -> float:
    return min(2.2, 0.38 * log2(1 + commit.file_count))
