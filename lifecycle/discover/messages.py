"""Reading a commit message: its subject, its trailers, and the reason that it gives."""

import re
from collections.abc import Callable, Iterator
from typing import Final

from detectors.text import INSTEAD_OF, one_line, sentences, shorten
from lifecycle.formats.markups import scan

_MOST_BODY_CHARS: Final = 6000
_MOST_REASON_CHARS: Final = 450

_BOT: Final = re.compile(r"(?i)\[bot\]|\bbot\b|-bot|dependabot|renovate|greenkeeper|snyk|pyup")
_BUMP: Final = re.compile(
    r"(?i)^(?:\S+: ?)?(?:bump|upgrade|update)s?\b.*\bv?\d+\.\d|^\w+\(deps(?:-dev)?\): (?:bump|upd)"
)
_MERGE: Final = re.compile(r"(?i)^merged? (?:pull request|branch|remote|in|tag|pr)\b")
_PREFIX: Final = re.compile(
    r"^(?:\s*(?:\[[^\]]{1,30}\]:?|[\w./,*-]{1,30}!?(?:\([^)]{0,40}\))?!?:(?= )|:\w+:|[A-Z]+-\d+\b"
    r"|[^\w\s\"'`@.]+))+\s*"
)
_SUFFIX: Final = re.compile(r"(?:\s*(?:\((?:\w+ )?[#!]\d+\)|\[[^\]]{1,20}\]|#\d+))*[\s.]*$")

#: A subject that tells of a change of course.
CHANGE_OF_COURSE: Final = re.compile(
    r"(?i)^(?!move .* to `?[\w.-]+/\S*$)"
    r"(?:(?:switch|migrat|port|convert|transition|mov)\w*\b.*\b(?:to|from|away|off)\b"
    r"|replac\w+ .+ (?:with|by)\b|swap\w* .+ (?:for|with)\b|(?:re-?writ|re-?implement)\w+ .*\b"
    r"(?:in|using|with|on|as)\b|adopt|standardi[sz]e on|stop (?:using|supporting)|no longer support"
    r"|(?:drop|remov|deprecat|end)\w* .*\bsupport\b|drop\w* .*\d\.\d|re-?licen[sc]e|vendor\w* "
    r"|(?:split|extract|merge)\w* .+ into .*\b(?:packages?|crates?|services?|modules|repo\w*)\b"
    rf"|(?:use|using|prefer)\b.+\b(?:{INSTEAD_OF}|over)\b"
    r"|.*\bin favou?r of\b)"
)
DECIDED: Final = re.compile(
    r"(?i)\b(?:we(?:['’]ve| have)? (?:decided|chose|chosen|agreed|opted|settled on)"
    r"|i(?:['’]ve| have)? (?:decided|chose|opted)|it was (?:decided|agreed)|the decision (?:is"
    r"|was|to)"
    r"|from now on)\b"
)
_TRAILER: Final = re.compile(
    r"(?im)^(rejected|decision|decided|rationale|reason|why|constraint|alternatives?|considered"
    r"|breaking[ -]change):[ \t]*(\S.*(?:\n[ \t]+\S.*)*)"
)
BECAUSE: Final = re.compile(
    r"(?i)\b(?:because|since (?!v?\d|then|the (?:last|release))|so that|due to|in order to"
    r"|reasons[^.]*:$|the (?:main |primary )?(?:reason|motivation|problem|goal|point)"
    r"|to (?:avoid|prevent|reduce|allow|enable|simplify|speed|improve))"
)
REASON: Final = re.compile(
    rf"{BECAUSE.pattern}|\b(?:so (?:we|it|they|users)\b|as (?:it|they|we|this) |this (?:way|means)"
    r"|(?:allows?|lets?|enables?|gives?) us|(?:which|this|it) (?:will )?(?:allow|avoid|let|give"
    r"|save"
    r"|reduce|simplifie|make|enable|permit)s?\b|un(?:maintained|supported|reliable|stable)"
    r"|no longer|not (?:being |actively )?(?:maintained|supported|needed|worth)|end.of.life|eol\b"
    r"|(?:is|are|was|been) (?:now )?(?:deprecated|archived|abandoned)|too \w+|faster|slower|simpler"
    r"|smaller|lighter|cheaper|easier|safer|better|caus(?:ed|ing)|broke|breaks|leak|regress"
    r"|turn(?:s|ed) out|we (?:need|want))"
)
_ASIDE: Final = re.compile(
    r"(?i)\(|(?:note|also|except|unfortunately|however|todo|finally|while|when|if|in order to do"
    r"|(?:we|i) (?:don['’]t|do not|didn['’]t|stop short|haven['’]t) (?!need|want|use))\b"
)
_NOT_PROSE: Final = re.compile(
    r"(?i)^(?:[\w-]+-(?:by|id|to|on|url):|(?:fix(?:es)?|close[sd]?|resolves?|refs?|see(?: also)?)"
    r":? *(?:#|http|\w+-\d)|this reverts commit|\(cherry picked|#|\||>|- \[[ x]\]|https?://\S+$"
    r"|-{3,}|conflicts:|git-svn-id|(?:rejected|constraint|considered|alternatives?|decision):)"
)
_TELLS_WHAT: Final = re.compile(
    r"(?i)^(?:this|the change|we (?:are|just|now)|also|and|now|note|add|remov|updat|fix|us(?:e|ing)"
    r"|mov|replac|switch|renam|drop|initial|part|step|see|wip|bump|upgrad|chang|revert|implement)"
)
_CHOOSING: Final = re.compile(rf"{CHANGE_OF_COURSE.pattern}|use |remove |drop |back out ")


def split_message(message: str) -> tuple[str, str]:
    """The subject and the body. A pull request's merge has its real subject in the body."""
    subject, _, body = message.replace("\r\n", "\n").strip().partition("\n")
    if _MERGE.match(subject) and body.strip() and not _NOT_PROSE.match(body.strip()):
        subject, _, body = body.strip().partition("\n")
    if len(body) > _MOST_BODY_CHARS:
        # Cut between words, since half a secret would not be recognised.
        body = "".join(body[:_MOST_BODY_CHARS].rsplit(None, 1)[:-1])
    return shorten(subject, 1000), body.strip()


def is_bot(author: str, subject: str) -> bool:
    """True for a version bump too, whoever made it."""
    return bool(_BOT.search(author) or _BUMP.match(subject))


def is_worth_keeping(subject: str, body: str) -> bool:
    """Whether the body of a commit that changed no dependency may be needed."""
    return bool(body) and bool(
        subject.lower().startswith("revert")
        or CHANGE_OF_COURSE.match(headline(subject))
        or REASON.search(body)
        or _TRAILER.search(body)
        or DECIDED.search(body)
    )


def headline(subject: str) -> str:
    """The subject without its type, ticket or pull request number."""
    return _SUFFIX.sub("", _PREFIX.sub("", subject[:300])) or subject[:300]


def trailers(body: str) -> list[tuple[str, str]]:
    return [(name.lower(), one_line(value)) for name, value in _TRAILER.findall(body)]


def paragraphs(body: str) -> Iterator[str]:
    """The prose, with each item of a list as a paragraph of its own."""
    # Git indents the messages that a squash lists, so in a message an indent is not code.
    prose = scan([line.lstrip(" ") for line in body.split("\n")]).prose
    lines = ("" if _NOT_PROSE.match(line.strip()) else line for line in prose)
    parts = re.split(r"(?m)\n[ \t]*\n|^[ \t]*(?:[-*+]|\d+\.)[ \t]+", "\n".join(lines))
    return filter(None, map(one_line, parts))


def reason_in(subject: str, body: str, is_about: Callable[[str], bool] | None = None) -> str:
    """The message's own words for why, or nothing.

    Unless the subject passes `is_about`, the commit did other things too, and a sentence must pass.
    """
    is_on_topic = is_about is None or is_about(subject)
    stated = [text for name, text in trailers(body) if name in ("rationale", "reason", "why")]
    if stated and is_on_topic:
        return shorten(stated[0], _MOST_REASON_CHARS)
    prose = list(paragraphs(body))
    # A squashed branch lists all its commits, most of which are about something else.
    is_a_list = is_about is not None and len(re.findall(r"(?m)^\* ", body)) > 1
    quotes: list[tuple[float, str]] = []
    for position, quote, cue in _reasons(prose):
        is_opening = is_on_topic and not is_a_list and position < 2
        # In "Drop X, since Y lacks it", the reason is for X.
        is_named = bool(is_about and is_about(quote[: cue.start()] if is_a_list else quote))
        if is_opening or is_named:
            quotes.append(
                (is_opening + is_named + bool(BECAUSE.match(cue[0])) - position / 4, quote)
            )
    if quotes:
        return shorten(max(quotes, key=lambda scored: scored[0])[1], _MOST_REASON_CHARS)
    if is_on_topic and BECAUSE.search(subject):
        return headline(subject)
    # Under a subject that tells of a choice, a body that opens with a plain fact is its reason.
    is_a_choice = is_on_topic and _CHOOSING.match(headline(subject))
    opening = prose[0] if prose and is_a_choice and body.lstrip()[:1].isalpha() else ""
    is_a_fact = opening.count(" ") > 3 and not _TELLS_WHAT.match(opening)
    return shorten(opening, _MOST_REASON_CHARS) if is_a_fact else ""


def _reasons(prose: list[str]) -> Iterator[tuple[int, str, re.Match[str]]]:
    """Each passage that reads as a reason, with its paragraph's position and its cue."""
    for position, paragraph in enumerate(prose):
        parts = sentences(paragraph)
        for at, sentence in enumerate(parts):
            if not (cue := REASON.search(sentence)) or _ASIDE.match(sentence):
                continue
            leans_back = at and re.match(r"(?i)(?:this|that|it|they|so|but|since)\b", sentence)
            end = at + 2 if REASON.search("".join(parts[at + 1 : at + 2])) else at + 1
            quote = " ".join(parts[at - 1 if leans_back else at : end])
            if quote.endswith(":"):
                quote = "".join(prose[position + 1 : position + 2])
            if quote.count(" ") > 2:
                yield position, quote, BECAUSE.search(quote) or REASON.search(quote) or cue
