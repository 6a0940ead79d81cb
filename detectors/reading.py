"""One analysis of an exchange, shared by the offline stages and by extraction."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from detectors.lexicon import PROJECT_CUE, WEIGHTY_TOPICS, Lexicon, Mention
from detectors.results import Exchange
from detectors.text import content_stems, is_question, plain, sentences, trimmed, words
from detectors.words import stem

_SOUGHT = tuple(
    (name, re.compile(pattern, re.IGNORECASE))
    for name, pattern in (
        (
            "a fact",
            r"^(?:why (?!not)|when did|did |was |were |ha(?:s|ve) |remind me|where are we"
            r"|(?:what|who|which|how)(?: \w+){0,2} (?:did|happened|went|set up)\b|where can i"
            r"|how (?:big|is .* going)|(?:what|how|where) does|what version|is there a "
            r"|do you (?:have(?! an? )|know)\b)"
            r"|\b(?:currently|right now|at the moment|at present|the status|difference between"
            r"|background on|are we (?:on|running|using)|do we have"
            r"|(?:is|are) (?:running|installed|deployed|configured) (?:on|in|there))\b(?! for| to)",
        ),
        (
            "a choice",
            r"\b(?:should|shall|will|going to|want|prefer|pick|choose|ok(?:ay)?|can we)\b",
        ),
        ("an opinion", r"^would |\b(?:think|thinking|thoughts|better|worth)\b"),
        ("a practice", r"\bdo we\b"),
        ("a state", r"^(?:is|are|does) "),
    )
)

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
_POINTER = re.compile(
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

SETTLING = frozenset({"decide", "change", "exclude", "rule", PROJECT_CUE})
WAVERING = frozenset({"hedge", "undecided"})

_NEGATORS = frozenset(words("not haven't hasn't hadn't didn't isn't can't cannot nothing nobody"))
_HEAD_KINDS = frozenset({"appearance", "wording", "workflow"})
_NOT_NOUNS = frozenset(words("first later afterwards above below left tomorrow says show shows"))
_ADOPTION = re.compile(
    r"\b(?:we will|we shall|we should|we'll|let's|should we|shall we|we(?:'re| are) going to"
    r"|we(?:'ve| have)? decided to) (?:use|adopt|go with) (?:[\w+#]+ ){1,3}(?:for|as)"
    r" (?!now\b|this\b|that\b|it\b)"
)
_ONE_NAME_OVER_ANOTHER = r"\b[A-Z][\w.-]{1,30},? (?:instead of|rather than|over|not) [A-Z]\w"
_REFERRAL = re.compile(r"(?:[Pp]lease )?[Aa]sk (?:[A-Z@]|our |someone )")
_CHOOSING = ("decid", "decision", "chose", "choose", "pick", "settle", "commit", "final", "select")


def what_is_sought(question: str) -> str:
    """One of the names above, or "" when the wording does not say."""
    asked = next(filter(is_question, sentences(question)), question)[:300]
    return next((name for name, pattern in _SOUGHT if pattern.search(asked)), "")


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
    if match := _POINTER.match(answer):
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


class Reading(NamedTuple):
    """`picked` indexes the offer's options; `rest` is the answer after its "yes" or "B"."""

    offer: Offer
    picked: int | None
    pointed: bool
    agrees: bool | None
    answer: str
    rest: str
    question_words: list[str]
    answer_words: list[str]
    question_mentions: list[Mention]
    answer_mentions: list[Mention]
    context_mentions: list[Mention]
    only_asks: bool
    ends_asking: bool
    seeks: str

    @property
    def picked_option(self) -> str:
        return "" if self.picked is None else self.offer.options[self.picked]

    @property
    def adopts_technology(self) -> bool:
        """Whether the team takes on a known technology for a role: "we will use X for Y"."""
        said, mentions = (
            (self.question_words, self.question_mentions)
            if self.agrees
            else (self.answer_words, self.answer_mentions)
        )
        return any(
            _ADOPTION.search(" ".join(said[max(0, m.position - 6) : m.position + 5]))
            for m in mentions
            if m.kind == "technology"
        )

    @property
    def prefers_a_product(self) -> bool:
        """Whether one name is taken over another, for a reason, when asked which library to use.

        The lists cannot know every product, but its capital letter gives it away.
        """
        return (
            any(mention.kind in ("dependency", "technology") for mention in self.question_mentions)
            and any(mention.kind == "reason" for mention in self.answer_mentions)
            and bool(re.search(_ONE_NAME_OVER_ANOTHER, self.answer))
        )

    @property
    def excludes_feature(self) -> bool:
        """Whether "should we support X?" is answered by ruling X out of scope."""
        is_weighty = any(mention.kind in WEIGHTY_TOPICS for mention in self.question_mentions)
        return (
            is_weighty
            and self.seeks == "a choice"
            and not self.offer.options
            and self.last_stance == "settles"
            and any(m.kind == "exclude" and "scope" in m.phrase for m in self.answer_mentions)
        )

    @property
    def last_stance(self) -> str:
        """How the answer ends up: "not sure, but let's use X" settles, and its reverse wavers."""
        for mention in reversed(self.answer_mentions):
            if mention.kind in SETTLING | WAVERING:
                return "settles" if mention.kind in SETTLING else "wavers"
        return "none"


# Each stage and then extraction read the same exchange in turn.
@lru_cache(maxsize=1)
def read(exchange: Exchange, lexicon: Lexicon) -> Reading:
    offer = find_offer(exchange.question, exchange.options)
    answer = plain(exchange.answer)
    picked, pointed, agrees, rest = _response(answer, offer, bool(exchange.question))
    question_words = words(" ".join((exchange.question, *exchange.options)))
    # "B" is judged as if the option had been written out.
    spelled_out = f"{offer.options[picked]} {rest}" if pointed and picked is not None else answer
    answer_words = words(spelled_out)
    answer_mentions = _without_modifiers(lexicon.mentions(answer_words))
    if exchange.question and _REFERRAL.match(answer):
        answer_mentions.insert(0, Mention("undecided", "ask", 0))
    asking = [is_question(sentence) for sentence in sentences(answer)]
    return Reading(
        offer,
        picked,
        pointed,
        agrees,
        answer,
        rest,
        question_words,
        answer_words,
        _without_modifiers(lexicon.mentions(question_words)),
        [_with_negation(mention, answer_words) for mention in answer_mentions],
        lexicon.mentions(words(exchange.context)),
        only_asks=bool(asking) and all(asking),
        ends_asking=bool(asking) and asking[-1],
        seeks=what_is_sought(exchange.question),
    )


def _response(answer: str, offer: Offer, asked: bool) -> tuple[int | None, bool, bool | None, str]:
    if pointed := pointed_option(answer, offer):
        index, rest = pointed
        return index, True, polarity(offer.options[index])[0], rest
    agrees, rest = polarity(answer)
    return named_option(rest, offer), False, agrees if asked else None, rest


def _without_modifiers(mentions: list[Mention]) -> list[Mention]:
    """A "database icon" is an icon, and a "security meeting" a meeting."""
    heads = {m.position for m in mentions if m.kind in _HEAD_KINDS and m.phrase not in _NOT_NOUNS}
    return [
        mention
        for mention in mentions
        if mention.kind not in WEIGHTY_TOPICS
        or mention.position + mention.phrase.count(" ") + 1 not in heads
    ]


def _with_negation(mention: Mention, answer_words: list[str]) -> Mention:
    """Negating the choosing ("haven't decided") unsettles; negating the choice does not."""
    lead = answer_words[max(0, mention.position - 2) : mention.position]
    if mention.kind in WAVERING and lead in (["rather", "than"], ["instead", "of"]):
        return mention._replace(kind="contrast")
    if mention.kind == "decide" and any(verb in mention.phrase for verb in _CHOOSING):
        before = answer_words[max(0, mention.position - 3) : mention.position]
        if not _NEGATORS.isdisjoint(before):
            return Mention("undecided", f"not {mention.phrase}", mention.position)
    return mention
