"""Titles that name a choice and can be understood without the conversation."""

import re
from collections import Counter
from itertools import pairwise

from detectors.conversation.cues import CHATTER, lowered
from detectors.conversation.markdown import prose_of, unmarked
from detectors.language.text import is_question, stem, trimmed, without_code, words

_COMMON = """
    about above add added after again all already also and any approach are because been before
    being best better both but can change changes code cons could current currently does doesn't
    don't each even every existing file files first for from get gives good has have here how
    include instead into issue it's its just keep later let like line lines make might more most
    much need needs new not now one only option options other our out problem pros question rather
    really right same should simple since solution some still than that that's the their them then
    there these they thing think this those through too two use used user uses using want was
    way well were what when where which while will with without work works would yes you your
    pls plz thanks thx
"""
_COMMON_WORDS = frozenset(_COMMON.split())
_POINTS_BACK = (
    r"^(?:\w+ ){0,2}(?:it|this|that|them|these|those|both|either)\b(?!')|\bas[- ]is\b"
    r"|^(?:store|keep|treat|track|handle|include|put|save) (?:as|in|on|at|separate\w*|current)\b"
)
_UNSETTLED = (
    r"^(?:maybe|perhaps|i\b|what|how|why|where|which|should|could|can)\b|\.\.\.|: (?:yes|no)$"
)


def telling_words(text: str) -> list[str]:
    return [w for w in words(text) if len(w) > 2 and w not in _COMMON_WORDS and not w.isdigit()]


def stands_alone(title: str) -> bool:
    """Whether it is a statement with a subject of its own, unlike "Include it"."""
    return bool(
        " " in title
        and telling_words(title)
        and not is_question(title)
        and not points_back(title)
        and not re.search(_UNSETTLED, lowered(title))
    )


def points_back(text: str) -> bool:
    """Whether it leans on something said earlier, as "keep it" does."""
    return bool(re.search(_POINTS_BACK, lowered(text)))


def titled(statement: str, subject: str = "", least_words: int = 4) -> str:
    """The statement as a title. One that says too little is put after its subject."""
    from detectors.extraction.title import MAX_TITLE, as_statement, shortened

    statement = trimmed(as_statement(without_chatter(unmarked(statement))))
    if len(statement) > MAX_TITLE:
        # Better a whole clause than most of two.
        statement = re.split(
            r"(?<=.{25})(?:[,;]| [-–—]| \(?(?:so|which|and then|but)) ", statement
        )[0]
    said = set(map(stem, telling_words(statement)))
    needs_subject = len(said) < least_words or not stands_alone(statement)
    if subject and needs_subject and not set(map(stem, telling_words(subject))) <= said:
        first, _, rest = statement.partition(" ")
        is_common = first.istitle() and (rest.islower() or first.lower() in _COMMON_WORDS)
        statement = f"{subject}: {statement[0].lower() + statement[1:] if is_common else statement}"
    return shortened(statement)


def without_chatter(text: str) -> str:
    chatter = re.match(f"(?i){CHATTER}", text)
    return text[chatter.end() :] if chatter else text


def subject_of(message: str) -> str:
    """The word, or pair of words, that a message keeps coming back to."""
    prose = prose_of(re.sub(r"`[^`\n]+`(?!`)", "", without_code(message)))
    # A message names its subject as it opens and as it closes, so those sentences count twice.
    lines = [words(sentence) for sentence in (*prose, *prose[:1], *prose[1:][-2:])]
    telling = set(telling_words(" ".join(word for line in lines for word in line)))
    counts = Counter(stem(word) for line in lines for word in line if word in telling)
    # Participles and adverbs are no subjects.
    counts.subtract(stem(w) for line in lines for w in line if w.endswith(("ed", "ly")))
    spelled = {stem(word): word for line in reversed(lines) for word in reversed(line)}
    # Long words are the rarer ones, and say more.
    best = max(counts, key=lambda term: counts[term] * min(len(spelled[term]), 10), default="")
    if counts[best] < 3:
        return ""
    pairs = Counter(
        pair
        for line in lines
        for pair in pairwise(line)
        if telling.issuperset(pair) and best in map(stem, pair)
    )
    return next((" ".join(pair) for pair, n in pairs.most_common(1) if n > 2), spelled[best])


def subject_asked(question: str) -> str:
    """What a question is about: "How should failures be handled?" gives "failures"."""
    patterns = (
        r"\b(?:how|where|when) (?:should|do|does|will) (?:we |i |you want to )?"
        r"(?:handle |store |keep |represent |manage |do )?(?:the |our )?(.{4,45}?)"
        r"(?: be \w+ed(?: and \w+ed)?| work| happen| live| go| look)?\?",
        r"\b(?:which|what) (?!do |is |are |would |should |of )(.{4,45}?)"
        r" (?:do|would|should|will|works?|fits?|makes?|feels?|sounds?)\b",
    )
    found = (re.search(pattern, unmarked(question), re.IGNORECASE) for pattern in patterns)
    return next((match[1] for match in found if match and telling_words(match[1])), "")
