"""Finds the options that a question offers."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from detectors.language.text import is_question, plain, sentences, trimmed

_LABEL = re.compile(
    r"(?<![^\s,;:?])(?:[(\[]([a-h1-9])[)\]]|option ([a-h1-9])\b(?:[).:]| is\b| [-–—])?"
    r"|([a-h1-9])(?:[).:]| [-–—=]))\s",
    re.IGNORECASE,
)
_BULLET = re.compile(r"^[ \t]{0,8}[-*•][ \t]+(\S.*)", re.MULTILINE)
_ANNOUNCED = re.compile(r"\b(?:options|choices|candidates)(?: are:?|:) (\w.*)", re.IGNORECASE)
_LIST_SEPARATOR = re.compile(r",? (?:or|and) |, | [/|] ")
_HOTKEY = re.compile(r"\[(\w)\]( ?)")
_OR = re.compile(r",? (?:or|vs\.?|versus|oder|ou|oppure|или|czy|eller)(?: rather)? |还是")
_ROMANCE_OR = re.compile(r" o (?=[\w-]+(?: [\w-]+){0,3}$)")
_TRAILING_OR = re.compile(r"[,;]? (?:or|and)$")
# What comes before the first option in "Should we store it in X or Y?"
_STEM = re.compile(
    r".*\b(?:use|using|be|want|prefer|need|pick|choose|adopt|go with|go for|between|target"
    r"|as|in|on|over|via|through|with|usamos|usar|utiliser)\s+(?=\S)",
    re.IGNORECASE,
)
_OPENING = re.compile(
    r"(?:options? (?:are|is) |(?:should|shall|do|does|can|could|will|would|is|are) "
    r"(?:we|i|you(?: like)?|it|(?:the|our|this|each) \w+) |(?:i|we) (?:can|could) )(?:either )?",
    re.IGNORECASE,
)
_PURPOSE = re.compile(r" (?:for|between|across|when|as the|as our|für|para|pour|entre) ")


class Offer(NamedTuple):
    """A question's options, and the rest of the question."""

    stem: str
    options: tuple[str, ...] = ()
    hotkeys: tuple[str, ...] = ()
    purpose: str = ""


def find_offer(question: str, given: Sequence[str] = ()) -> Offer:
    """The `given` options, or else those that the question labels, lists or joins with "or"."""
    if given and {_HOTKEY.sub(r"\1", option).lower() for option in given} <= {"yes", "no"}:
        return Offer(_asking_sentence(question))
    if given:
        return _given_offer(question, given)
    question = question.replace("**", "")
    return (
        _labelled_offer(question)
        or _bulleted_offer(question)
        or _announced_offer(plain(question))
        or _either_or_offer(plain(question))
        or Offer(_asking_sentence(question))
    )


def _asking_sentence(text: str) -> str:
    parts = sentences(plain(text))
    asking = [part for part in parts if is_question(part) and part.count(" ") > 1]
    return asking[-1] if asking else max(parts, key=len, default="")


def _given_offer(question: str, given: Sequence[str]) -> Offer:
    options, hotkeys = [], []
    for option in given:
        label = _LABEL.match(option)
        hotkey = _HOTKEY.search(option)
        options.append(option[label.end() :] if label else _HOTKEY.sub(r"\1\2", option))
        hotkeys.append(hotkey[1].lower() if hotkey else _label_of(label) if label else "")
    return Offer(_asking_sentence(question), tuple(map(plain, options)), tuple(hotkeys))


def _label_of(match: re.Match[str]) -> str:
    return (match[1] or match[2] or match[3]).lower()


def _labelled_offer(question: str) -> Offer | None:
    labels: list[re.Match[str]] = []
    for match in _LABEL.finditer(question):
        expected = chr(ord(_label_of(labels[-1])) + 1) if labels else "a1"
        if _label_of(match) in expected:
            labels.append(match)
    if len(labels) < 2:
        return None
    ends = [label.start() for label in labels[1:]] + [len(question)]
    spans = [question[label.end() : end] for label, end in zip(labels, ends, strict=True)]
    options = (trimmed(next(iter(sentences(plain(span))), "")) for span in spans)
    stem = _asking_sentence(question[: labels[0].start()])
    return Offer(stem, tuple(trimmed(_TRAILING_OR.sub("", option)) for option in options))


def _bulleted_offer(question: str) -> Offer | None:
    bullets = _BULLET.findall(question)
    if len(bullets) < 2:
        return None
    stem = _asking_sentence(_BULLET.sub("", question))
    return Offer(stem, tuple(trimmed(plain(bullet)) for bullet in bullets))


def _announced_offer(question: str) -> Offer | None:
    if not (announced := _ANNOUNCED.search(question)):
        return None
    listing = trimmed(sentences(announced[1])[0])
    options = tuple(filter(None, map(trimmed, _LIST_SEPARATOR.split(listing))))
    stem = _asking_sentence(question[: announced.start()])
    return Offer(stem, options) if len(options) > 1 else None


def _either_or_offer(question: str) -> Offer | None:
    parts = sentences(question)
    for index in reversed(range(len(parts))):
        lead, _, listing = trimmed(parts[index]).rpartition(": ")
        *firsts, last = _OR.split(_ROMANCE_OR.sub(" or ", listing))
        if not firsts or last in {"not", "no"}:
            continue
        options = [option for part in firsts for option in part.split(", ")]
        if len(options) > 1 and _introduces(options[0], options[1]):
            lead = options.pop(0)
        options[0] = _without_stem(options[0], last)
        purpose = _PURPOSE.search(last)
        if purpose and purpose[0] not in options[0]:
            last, about = last[: purpose.start()], last[purpose.start() :].strip()
        else:
            about = ""
        stem = lead or (parts[index - 1] if index and is_question(parts[index - 1]) else "")
        options.append(_OPENING.sub("", last, count=1))
        return Offer(stem, tuple(filter(None, map(trimmed, options))), purpose=about)
    return None


def _introduces(first: str, second: str) -> bool:
    """Whether `first` is the question itself, as in "Which queue, NATS or Kafka?"."""
    opening = first.partition(" ")[0].lower()
    leads_in = {"which", "what", "what's", "how", "where", "who", "for", "if", "when", "so", "hmm"}
    return opening in leads_in or bool(_OPENING.match(second))


def _without_stem(first: str, last: str) -> str:
    opening = _OPENING.match(first)
    rest = first[opening.end() :] if opening else first
    # Options tend to be parallel: "on the device or in the cloud", "a queue or a log".
    parallel = f" {last.partition(' ')[0]} "
    if parallel in rest:
        return rest[rest.rindex(parallel) + 1 :]
    if not opening and not re.match(r"(?i)(?:should|do|does|is|are|will|can|use) ", first):
        return first
    if stem := _STEM.match(rest):
        return rest[stem.end() :]
    # With no verb that we know, take as many words as the other option has.
    return rest if opening else " ".join(rest.split()[-last.count(" ") - 1 :])
