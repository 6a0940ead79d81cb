"""The options that a record weighs: their labels and names, and which one was chosen."""

import re
from collections.abc import Sequence
from typing import Final

from lifecycle.formats.passages import plain

_KIND: Final = (
    r"(?i:option|alternative|approach|solution|proposal|variante?|opci[oó]n|opção|opzione)"
)
_KEY: Final = r"#?(\d{1,2}|[A-Z]\d?)(?![\w'’]|\.\d)"
_LABEL: Final = re.compile(
    rf"[*_\[]*(?:{_KIND} ?{_KEY}|(\d\d?|[A-Z])(?=[.:)] )|{_KIND}(?=:))[*_]*[\s.:)–—-]*"
)
_REFERENCE: Final = re.compile(
    rf"\b{_KIND} {_KEY}|\b(?i:the (first|second|third|fourth) {_KIND})\b"
)
_OPENING: Final = 400
_ORDINALS: Final = ("first", "second", "third", "fourth")
# Few records need these, so they are compiled on first use.
_VERDICT: Final = r"(?:chosen|selected|accepted|adopted|preferred|recommended)"
_MARKED: Final = (
    rf"(?i)[(\[]\W*{_VERDICT}(?: option| approach)?\W*[)\]]|\s[-–—←]\s\W*{_VERDICT}\W*$"
)
_AFTER_NAME: Final = r"\s[-–—]\s|:\s|\s\(|[.,;]\s|\n"
_REFUSING: Final = (
    r"(?i)\b(?:not|never|no longer|instead of|rather than|over|against|reject\w*|unlike|than"
    r"|drop\w*|from|replac\w+|discard\w*|rul\w+ out)\b|n't\b"
)
_REFUSED: Final = r"(?i)[^.;,]{0,60}?\b(?:(?:was|is|been) (?:rejected|discarded|ruled out|not))"
_CHOOSING: Final = (
    r"(?:^|\b(?:us(?:e|ing)|adopt(?:ing)?|cho(?:o?se|sen)|(?:go|went|going|proceed) with"
    r"|pick(?:ed)?|select(?:ed)?|decided (?:on|for)|opted for|option)\b)\W*(?:(?:the|an?) )?"
)
_NAME_ENDS: Final = (
    r"(?=\s*(?:$|[,;:(]|\.(?!\w))| (?:for|as|to|because|since|with|in|on|and|over|[a-z]+ed)\b)"
)


def label_of(option: str) -> str:
    """The `2` of "Option 2: Lunr" or "2. Lunr", or the empty string."""
    found = _LABEL.match(option)
    return (found[1] or found[2] or "") if found else ""


def is_named_an_option(text: str) -> bool:
    """Whether the text opens as "Option 2" or "Alternative:" does."""
    found = _LABEL.match(text)
    return bool(found and not found[2])


def name_of(option: str) -> str:
    """An option's first line as plain text, without its label or a mark that it was chosen."""
    line = _first_line(option)
    label = _LABEL.match(line)
    return plain(re.sub(_MARKED, "", line[label.end() if label else 0 :])).strip(" :")


def find_chosen(options: Sequence[str], decision: str, may_be_listed: bool) -> int | None:
    """Which option the decision takes, where the record leaves no doubt.

    `may_be_listed` is false under a heading such as "Alternatives", which lists only the others.
    """
    if decision in options:
        return options.index(decision)
    marked = [at for at, text in enumerate(options) if re.search(_MARKED, _first_line(text))]
    if reference := _reference(options, decision, may_be_listed):
        return reference[0]
    if len(marked) == 1:
        return marked[0]
    return _named(options, decision) if may_be_listed and len(options) > 1 else None


def refers_to_option(decision: str) -> bool:
    return bool(_REFERENCE.search(decision, 0, _OPENING))


def resolve_option(options: Sequence[str], decision: str, may_be_listed: bool) -> str | None:
    """The decision with the option that it calls "Option 2" named, if that is one of `options`."""
    if not (reference := _reference(options, decision, may_be_listed)):
        return None
    name, found = name_of(options[reference[0]]), reference[1]
    name = re.split(r"(?<=[a-z)]{2})\.(?: |$)", name)[0]
    if not name or _words(name) in _words(decision[: found.end() + 300]):
        return decision
    if not _words(decision[: found.start()] + decision[found.end() :]):
        return name
    return f"{decision[: found.end()]} ({name}){decision[found.end() :]}"


def _reference(
    options: Sequence[str], decision: str, may_be_listed: bool
) -> tuple[int, re.Match[str]] | None:
    """The first option that the decision's opening refers to by label, other than to refuse it."""
    labels = [label_of(option) for option in options]
    if may_be_listed and not any(labels):
        labels = [str(at + 1) for at in range(len(options))]
    for found in _REFERENCE.finditer(decision, 0, _OPENING):
        clause = re.split(r"[.;,]\s", decision[: found.start()])[-1]
        if re.search(_REFUSING, clause) or re.match(_REFUSED, decision[found.end() :]):
            continue
        if found[2]:
            at = _ORDINALS.index(found[2].lower())
            return (at, found) if may_be_listed and at < len(options) else None
        return (labels.index(found[1]), found) if labels.count(found[1]) == 1 else None
    return None


def _named(options: Sequence[str], decision: str) -> int | None:
    """The option whose name the decision's first sentence is, or follows "use" with."""
    sentence = re.split(r"(?<=[.!?])\s|\n\n", re.sub(r"^\d\. ", "", decision[:600]))[0]
    sentence = re.sub("[\"'“”‘’]", "", plain(sentence)).casefold()
    lengths: dict[int, int] = {}
    for at, option in enumerate(options[:30]):
        whole = re.sub("[\"'“”‘’]", "", name_of(option)).casefold().rstrip(".")
        for name in (whole, re.split(_AFTER_NAME, whole)[0]):
            start = sentence.find(name) if name else -1
            before, after = sentence[:start], sentence[start + len(name) :]
            is_taken = start >= 0 and re.search(f"{_CHOOSING}$", before)
            is_refused = re.search(_REFUSING, before) or re.match(_REFUSED, after)
            if is_taken and not is_refused and re.match(_NAME_ENDS, after):
                lengths.setdefault(at, len(name))
    longest = [at for at, length in lengths.items() if length == max(lengths.values())]
    return longest[0] if len(longest) == 1 else None


def _first_line(text: str) -> str:
    return text.partition("\n")[0][:300]


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", plain(text).casefold()))
