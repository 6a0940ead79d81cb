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
_TRAILER: Final = re.compile(
    r"(?im)^(rejected|decision|decided|rationale|reason|why|constraint|alternatives?|considered"
    r"|breaking[ -]change):[ \t]*(\S.*(?:\n[ \t]+\S.*)*)"
)
_REASON: Final = re.compile(
    r"(?i)\b(?:because|since (?!v?\d|then|the (?:last|release))|so that|due to|in order to"
    r"|to (?:avoid|prevent|reduce|allow|enable|simplify|speed|improve)|the (?:reason|problem|goal)"
    r"|we(?:['’]ve| have)? (?:decided|chose|agreed)"
    r"|so (?:we|it|they|users)\b|as (?:it|they|we|this) |this (?:way|means)"
    r"|(?:allows?|lets?|enables?|gives?) us|(?:which|this|it) (?:will )?(?:allow|avoid|let|give"
    r"|save"
    r"|reduce|simplifie|make|enable|permit)s?\b|un(?:maintained|supported|reliable|stable)"
    r"|no longer|not (?:being |actively )?(?:maintained|supported|needed|worth)|end.of.life|eol\b"
    r"|(?:is|are|was|been) (?:now )?(?:deprecated|archived|abandoned)|too \w+|faster|slower|simpler"
    r"|smaller|lighter|cheaper|easier|safer|better|caus(?:ed|ing)|broke|breaks|leak|regress"
    r"|turn(?:s|ed) out|we (?:need|want))"
)
_NOT_PROSE: Final = re.compile(
    r"(?i)^(?:[\w-]+-(?:by|id|to|on|url):|(?:fix(?:es)?|close[sd]?|resolves?|refs?|see(?: also)?)"
    r":? *(?:#|http|\w+-\d)|this reverts commit|\(cherry picked|#|\||>|- \[[ x]\]|https?://\S+$"
    r"|-{3,}|conflicts:|git-svn-id|(?:rejected|constraint|considered|alternatives?|decision):)"
)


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
        or _REASON.search(body)
        or _TRAILER.search(body)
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
    # A squashed branch lists all its commits, most of which are about something else.
    is_on_topic = (is_about is None or is_about(subject)) and body.count("\n* ") < 2
    stated = [text for name, text in trailers(body) if name in ("rationale", "reason", "why")]
    argued = (
        sentence
        for position, paragraph in enumerate(paragraphs(body))
        for sentence in sentences(paragraph)
        if _REASON.search(sentence) and sentence.count(" ") > 2 and not sentence.endswith(":")
        if (is_on_topic and position < 2) or (is_about and is_about(sentence))
    )
    return shorten(stated[0] if stated and is_on_topic else next(argued, ""), _MOST_REASON_CHARS)
