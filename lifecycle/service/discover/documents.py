"""Candidates from the project's own pages: its guides, and its changelog's breaking changes."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Final, NamedTuple

from lifecycle.codebase.files import MAX_SOURCE_BYTES, source_of
from lifecycle.git.stream import HistoryStream
from lifecycle.project.workspace import Workspace
from lifecycle.service.discover import messages
from lifecycle.service.discover.candidate import Discovery, Evidence
from lifecycle.service.discover.commits import Commit, Landing
from lifecycle.service.discover.statements import as_title, subject_weight
from lifecycle.text.lines import one_line, shorten
from lifecycle.text.markdown import scan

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
_CONTRAST: Final = re.compile(r"(?i)\b(?:instead of|rather than|in favou?r of|, not|over)\b")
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
_LEAST_WEIGHT: Final = 2.0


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
        best = sorted((s for s in said if s.weight >= _LEAST_WEIGHT), key=lambda s: -s.weight)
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
        parts = messages.sentences(paragraph)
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
                first, *rest = messages.sentences(entry[marked.end() if marked else 0 :])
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
    return as_title(
        re.sub(r"(?i)^(?:chose|chosen|settled on)\b", "Use", messages.headline(text)) or sentence
    )
