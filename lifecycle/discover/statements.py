"""Candidates from what people wrote: commit messages, the project's guides and its changelog."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from math import log2
from typing import Final, NamedTuple

from detectors.comparison import keywords_of
from detectors.statements import sides
from detectors.technologies import tool_names
from detectors.text import INSTEAD_OF, one_line, sentences, shorten
from detectors.titles import shortened
from lifecycle.codebase.files import MAX_SOURCE_BYTES, source_of
from lifecycle.discover import messages
from lifecycle.discover.candidate import Discovery, Evidence
from lifecycle.discover.commits import Commit, Landing
from lifecycle.discover.stream import HistoryStream
from lifecycle.discover.timeline import Reach, globs_for
from lifecycle.formats.markups import scan
from lifecycle.project.workspace import Workspace

_REVERT: Final = re.compile(r'(?i)^(?:revert(?:s|ed|ing)?|back out|roll ?back)\b:? *"?(.+?)"?$')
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

_CHANGELOG: Final = re.compile(r"(?i)(?:change(?:log|s)|history|news|upgrading)[^/]*$")
_DESIGN: Final = re.compile(r"(?i)(?:architecture|design)[^/]*$")
_CHOICE: Final = re.compile(
    r"(?i)\bwe (?:(?:deliberately|intentionally|only|always|never|do not|don['’]t) )*"
    r"(?:use|prefer|avoid|keep|store|rely on|follow|require)\b|\b(?:by design|deliberately|(?:was"
    r"|were) (?:chosen|rejected))\b"
)
_RULE: Final = re.compile(
    r"(?i)^(?:always|never|do not|don['’]t|avoid|prefer|use|all|only|no)\b|\b(?:must|never)\b"
)
_CONTRAST: Final = re.compile(rf"(?i)\b(?:{INSTEAD_OF}|in favou?r of|, not|over)\b")
_ON_DEPENDENCE: Final = re.compile(
    r"(?i)\b(?:depends?|dependenc\w+|import|go(?:es)? through|directly)\b"
)
#: How to contribute is not how the software is built.
_PROCESS: Final = re.compile(
    r"(?i)\b(?:pull requests?|prs?|issues?|bugs?|commits?|branch(?:es)?|fork|review\w*|cla|conduct"
    r"|contribut\w+|discussions?|questions?|please|thanks?|you|your|install\w*|run|push"
    r"|maintainers?"
    r"|report\w*|feel free|forum|slack|discord|i)\b"
)
_TO_THE_READER: Final = re.compile(r"(?i)\byour?\b")
_CAUSE: Final = "because|since|due to"
_CONCESSION: Final = "while|(?:al|even )?though"
_OPENING_CLAUSE: Final = re.compile(rf"(?i)(?:{_CAUSE}) [^,]+, |(?:{_CONCESSION}) [^,]+, (?=we )")
_LEANING: Final = re.compile(
    r"(?i)\W*(?:this|that|these|it|they|so|but|if|when|here|note|for example"
    rf"|{_CAUSE}|{_CONCESSION})\b"
)
_MOST_PER_PAGE: Final = 8
_LEAST_PAGE_WEIGHT: Final = 2.0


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
            found = _statement(commit, headline)
        if found and found.title and found.weight >= _LEAST_WEIGHT:
            alive = [f"{folder}/x" for folder in commit.folders if folder in folders]
            scope = globs_for(alive)
            # What was said of code that is all gone is history, not guidance.
            weight = found.weight - bool(commit.folders and not alive)
            name = keywords_of(re.sub(r"\d+\.\d+", "", found.title))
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
    prose = (s for p in messages.paragraphs(commit.body) for s in sentences(p))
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


class _Said(NamedTuple):
    weight: float
    sentence: str
    reason: str


def documents(
    workspace: Workspace, stream: HistoryStream, landings: Sequence[Landing], *, is_whole: bool
) -> Iterator[Discovery]:
    """`is_whole` is false for a clone that lacks history, where a page's age cannot be told."""
    from detectors.redaction import redact

    @lru_cache(maxsize=32)
    def text_of(blob: str) -> str:
        data = stream.blob(blob, MAX_SOURCE_BYTES) if blob else None
        return _without_markup(source_of((data or b"")[:MAX_SOURCE_BYTES]).text)

    @lru_cache(maxsize=32)
    def line_of(blob: str) -> str:
        return " ".join(text_of(blob).split())

    versions: dict[str, list[Commit]] = defaultdict(list)
    for landing in landings:
        for path in landing.commit.documents:
            versions[path].append(landing.commit)
    for path, commits in versions.items():
        if workspace.folder_holding(workspace.root / path):
            continue
        blobs = [commit.documents[path] for commit in commits]
        is_changelog = bool(_CHANGELOG.search(path))
        text, is_design = text_of(blobs[-1]), bool(_DESIGN.search(path))
        said = _breaking_changes(text) if is_changelog else _guidance(text, is_design)
        best = sorted((s for s in said if s.weight >= _LEAST_PAGE_WEIGHT), key=lambda s: -s.weight)
        for weight, sentence, reason in best[:_MOST_PER_PAGE]:
            # The version that first held the sentence, found without reading them all.
            first = bisect_left(
                blobs, True, hi=len(blobs) - 1, key=lambda b: sentence in line_of(b)
            )
            commit, is_dated = commits[first], is_whole or (first > 0 and not stream.missing)
            folder = (
                "" if is_changelog else re.sub(r"(?:^|(?<=/))(?:docs?/|\.\w+/)?[^/]*$", "", path)
            )
            sentence = redact(sentence)
            yield Discovery(
                key=f"said {sentence}",
                title=_title(sentence),
                kind="stated",
                date=commit.date or None if is_dated else None,
                evidence=[Evidence(commit.sha, path)],
                weight=weight,
                rationale=redact(reason),
                scope=[f"{folder}**"] if not is_changelog else [],
                context=f"{'A breaking change' if is_changelog else 'Stated'} in {path}.",
                decision=sentence,
            )


def _without_markup(text: str) -> str:
    text = re.sub(r"\x1b\[[\d;]*m", "", text)
    text = "\n".join(scan(text.split("\n")).prose)
    return re.sub(r"\[([^\[\]]*)\](?:\([^()\s]*\)|\[[^\[\]]*\])", r"\1", text).replace("**", "")


def _guidance(text: str, is_design: bool) -> Iterator[_Said]:
    """On a page about the design, any sentence that gives a reason may be a decision."""
    for paragraph in messages.paragraphs(text):
        parts = sentences(paragraph)
        for sentence, following in zip(parts, [*parts[1:], ""], strict=True):
            is_choice = messages.DECIDED.search(sentence) or _CHOICE.search(sentence)
            is_argued = is_design and messages.BECAUSE.search(sentence)
            if not (is_choice or is_argued or _RULE.search(sentence)) or not _stands_alone(
                sentence
            ):
                continue
            if not is_design and _PROCESS.search(sentence):
                continue
            if is_design and _TO_THE_READER.search(_title(sentence)):
                continue
            reason = next((s for s in (sentence, following) if messages.REASON.search(s)), "")
            weight = (2.6 if is_choice else 1.6) + subject_weight(sentence) + 1.2 * bool(reason)
            weight += 0.8 * bool(_CONTRAST.search(sentence)) + 1.5 * bool(
                _ON_DEPENDENCE.search(sentence)
            )
            yield _Said(weight, sentence, shorten(reason, 450))


def _main_clause(sentence: str) -> str:
    """Without an opening reason or concession, as in "Because it is small, we use X"."""
    opening = _OPENING_CLAUSE.match(sentence)
    return sentence[opening.end() :] if opening else sentence


def _stands_alone(sentence: str) -> bool:
    leans = _LEANING.match(_main_clause(sentence))
    is_whole = 3 < len(sentence.split()) < 60 and sentence[-1] not in ":?"
    return is_whole and not leans


def _breaking_changes(text: str) -> Iterator[_Said]:
    for section in re.split(r"(?m)^(?=#|\w[\w ]{2,30}:$|.+\n[-=~]{3,}$)", text):
        heading, _, body = section.partition("\n")
        is_breaking = re.search(r"(?i)breaking|incompatib", heading)
        if not is_breaking and "breaking" not in body.lower():
            continue
        for entry in messages.paragraphs(body):
            marked = re.match(r"(?i)\W*breaking(?: changes?)?\W+", entry)
            if is_breaking or marked:
                first, *rest = sentences(entry[marked.end() if marked else 0 :])
                reason = first if messages.BECAUSE.search(first) else ""
                reason = reason or next(filter(messages.REASON.search, rest), "")
                is_a_turn = messages.CHANGE_OF_COURSE.match(messages.headline(first))
                weight = 1.6 + subject_weight(first) + 0.7 * bool(reason) + 0.9 * bool(is_a_turn)
                if 2 < len(first.split()) < 60 and first[-1] != ":":
                    yield _Said(weight, first, shorten(reason, 450))


def _title(sentence: str) -> str:
    text = re.sub(r"(?:\s*\([^()]*\b[0-9a-f]{7,}\)|\s*\(#\d+\))+", "", one_line(sentence))
    text = _main_clause(text)
    text = re.split(r"(?i),? (?:because|since|so that|in order to)\b|; | [—–] ", text)[0]
    text = re.sub(
        r"(?i)^we(?:['’]ve| have)? (?:(?:decided|chose|chosen|agreed|opted) to )?", "", text
    )
    return shortened(
        re.sub(r"(?i)^(?:chose|chosen|settled on)\b", "Use", messages.headline(text)) or sentence
    )
