"""Works out what a short answer points at: "yes", "B", "the latter" or an option's own words."""

import re

from detectors.language.options import Offer
from detectors.language.text import content_stems, stem, words

_CLAUSE_END = r"(?=\s*(?:$|[,.;:!()\n–—。、，]|-\s)| (?:because|since|as|but|and|please|then|so)\b)"
_YES = re.compile(
    r"(?:yes(?! to )|yep|yeah|yup|ja|sí|oui|да)\b(?: please)?|👍|はい|是的"
    r"|(?:y|sure|ok|okay|correct|right|agreed|absolutely|definitely|obviously|of course|indeed"
    r"|exactly|confirmed|approved|affirmative|true|fine|go ahead|go for it|do it|do that|please do"
    r"|let's do (?:it|that)|sounds (?:good|right)|works for me|that's (?:right|fine|correct)"
    rf"|make it so|\+1|si|sì|sim|tak|evet|好的?|可以|네){_CLAUSE_END}",
    re.IGNORECASE,
)
_NO = re.compile(
    r"(?:no|n|nope|nah|never|false|no way|no chance"
    r"|(?:absolutely|definitely|certainly|let's|i'd rather) not"
    r"|not any ?more|we (?:won't|don't|do not|will not)|nein|non|não|nee|nej|nie|нет|いいえ|不)"
    rf"{_CLAUSE_END}",
    re.IGNORECASE,
)
_LEAD = (
    r"(?:(?:ok|okay|yes|hmm|actually|definitely|then),? )?(?:(?:let's|we'll|we will|i'd|i'll|we) )?"
    r"(?:(?:go with|going with|go for|do|take|pick|choose|use|prefer) )?"
)
_LABEL = re.compile(
    rf"{_LEAD}(?:(?:option|number|choice) |#)?[(\[]?([a-z1-9])(?!\.\d)[)\]]?"
    rf"(?: it is| for sure)?{_CLAUSE_END}"
    rf"|{_LEAD}option ([a-h1-9])\b|(?-i:([B-H]))(?= [a-z])",
    re.IGNORECASE,
)
_ORDINALS = {
    "former": 0,
    "first": 0,
    "second": 1,
    "third": 2,
    "fourth": 3,
    "latter": -1,
    "last": -1,
}
_ORDINAL = re.compile(
    rf"{_LEAD}(?:the )?({'|'.join(_ORDINALS)})(?: (?:one|option|approach)\b|{_CLAUSE_END})",
    re.IGNORECASE,
)
_REJECTING = frozenset(
    words("not no never than instead over drop without don't won't can't off from against avoid")
)
_DOUBTING = frozenset(words("would was won't can't isn't doesn't too overkill"))


def polarity(answer: str) -> tuple[bool | None, str]:
    """True for an answer that opens with a yes, False for a no; then the rest of it."""
    if match := _NO.match(answer):
        return False, answer[match.end() :]
    if match := _YES.match(answer):
        return True, answer[match.end() :]
    return None, answer


def pointed_option(answer: str, offer: Offer) -> tuple[int, str] | None:
    """The index of the option that the answer opens by pointing at, and the rest of it."""
    count = len(offer.options)
    if match := _LABEL.match(answer):
        label = (match[1] or match[2] or match[3]).lower()
        names = [option.lower() for option in offer.options]
        if label in names:
            index = names.index(label)
        elif label in offer.hotkeys:
            index = offer.hotkeys.index(label)
        else:
            index = ord(label) - ord("1" if label.isdigit() else "a")
    elif match := _ORDINAL.match(answer):
        index = _ORDINALS[match[1].lower()]
    else:
        return None
    return (index % count, answer[match.end() :]) if -count <= index < count else None


def named_option(answer: str, offer: Offer) -> int | None:
    """The index of the first option that the answer names without turning it down."""
    answer_words = words(answer)
    for index, option in sorted(enumerate(offer.options), key=lambda pair: -len(pair[1])):
        size = len(option_words := words(option))
        is_echoed = size and answer_words[:size] == option_words
        if is_echoed and _DOUBTING.isdisjoint(answer_words[size : size + 2]):
            return index
    owners: dict[str, int | None] = {}
    for index, option in enumerate(offer.options):
        for term in content_stems(option):
            owners[term] = None if term in owners else index
    turned_down = set()
    for position, word in enumerate(answer_words):
        owner = owners.get(stem(word))
        if owner is None or owner in turned_down:
            continue
        before = answer_words[max(0, position - 3) : position]
        after = answer_words[position + 1 : position + 3]
        if _REJECTING.isdisjoint(before) and _DOUBTING.isdisjoint(after):
            return owner
        turned_down.add(owner)
    return None
