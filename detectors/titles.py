"""Writes a short title that names the choice."""

import re

from detectors.clauses import Clause
from detectors.lexicon import WEIGHTY_TOPICS, load_lexicon
from detectors.reading import Reading
from detectors.text import (
    EMPTY_WORDS,
    capitalised,
    content_stems,
    is_question,
    keywords,
    lowered,
    one_line,
    trimmed,
    unmarked,
    without_chatter,
)
from detectors.words import stem

MAX_TITLE = 80

_SPEAKER = re.compile(
    r"(?:(?:the|my) (?:plan|rule|decision|point|right fix|answer)[\w ]{0,20} is (?:to|that) "
    r"|agreed that |with the approach of |on the basis that |fine by me to "
    r"|i'd like us to |i think |after [^;:]{3,100}, (?=(?:we|i)\b))?"
    r"(?:(?:let's|lets|let us|let me"
    r"|(?:we|i)(?:'ll|'re going to|'m going to| will(?! be \w+ed)| shall"
    r"| should| must| are going to| need to| have to|(?:'re|'m| are)(?= (?:not )?\w+ing\b)"
    r"|(?:'ve| have)(?= \w+(?:ed|en)\b)|(?= (?:now|decided|chose|went|picked|opted|settled|use|go"
    r"|adopt|commit|accept|keep|moved|switched|made|prefer|introduced|added|implemented)\b)))"
    r" (?:(?:just|now|also|therefore|definitely) )?)?",
    re.IGNORECASE,
)
_IMPERATIVES = {
    "add": "added|adding",
    "adopt": "adopted|adopting|approving|yes to",
    "drop": "dropped|dropping",
    "implement": "implemented",
    "introduce": "introduced|introducing",
    "keep": "keeping",
    "split": "splitting",
    "standardise": "standardised|standardising",
    "standardize": "standardized|standardizing",
    "make": "made|making",
    "migrate": "migrated|migrating",
    "move": "moved|moving",
    "replace": "replaced|replacing",
    "stay": "staying",
    "store": "storing",
    "switch": "switched|switching",
    "do not": "we won't|not going to|not(?! \\w+ing\\b)",
    "use": "go(?:ing)? (?:with|for)|went (?:with|for)|gone with|chose|chosen|choosing|picked"
    "|opted for|settled on|decided on|(?:ended up |be )?using",
}
_OPENING_VERB = re.compile(
    f"(?:(?:decided|opted|chose|chosen|agreed) to )?"
    f"(?:(?:{'|'.join(f'({forms})' for forms in _IMPERATIVES.values())}) )?",
    re.IGNORECASE,
)
_AFTERTHOUGHT = re.compile(
    r",? (?:instead|from (?:now|here) on|going forward|please|it is(?: then)?|is the way to go)$"
)
_OUR_ACTION = re.compile(
    r"(?:(?:should|shall|do|can|could|will|may|must) (?:we|i)|are we(?: going to|(?= \w+ing ))"
    r"|(?:do|would) you (?:want|like)(?: me| us)? to|want me to|i (?:recommend|suggest|propose)"
    r"|(?:is it )?(?:ok|okay|fine|acceptable|all ?right)(?: for us)? (?:to|if (?:we|i)))"
    r" (?:still |also |really )?(?:need to |want to )?(?:go ahead (?:and )?)?(.+)",
    re.IGNORECASE,
)
_THEIR_ACTION = re.compile(
    r"(should|must|can|may|will) (.{1,80}?) ((?:be|have|use|run|go|live|stay|get|keep|require|need"
    r"|support|share|store|talk|call|own|hold|see|read|write|send|work|contain|include|move|become"
    r"|expose|publish|authenticate|leave|ship|wait|depend|accept|follow|override|return)\b.*)",
    re.IGNORECASE,
)
_IS_IT_SO = re.compile(
    r"(is|are) (?!it\b|that\b|this\b|we\b|you\b)(.{1,80}?)"
    r" ((?:acceptable|allowed|(?:good )?enough|required|needed|mandatory|in scope)\b.*)",
    re.IGNORECASE,
)
_SUBJECTS = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?:which|what)(?:'s| is| are)? (?:(?:the|our|your|kind of|type of) )?"
        r"(?!(?:do|does|should|about|happens|if|will|would|we)\b)(.+?)"
        r"(?: (?:should|do|does|will|shall|would|are|is|to use)\b.*?( for .+)?)?$",
        r"(?:how|where) (?:should|do|will) (?:we|i) (?:handle|do|manage|store|keep|represent)"
        r" (?:the |our )?(.+)()",
    )
)
_ASKED_PURPOSE = re.compile(
    r"(?i)what (?:should|do|will|shall) (?:we|i) (?:use|pick|choose) (for (?!this|that|it\b).+)"
)
_ASKED_ACTION = re.compile(r"(?i)(?:how|where) (?:should|do|will|shall) (?:we|i) (\w+ .{3,45})$")
_HAS_NO_SUBJECT = re.compile(r"(?i)(?:in|on|via|through|with|by|as|at|over|behind) (?![^,]*,)")
_WHAT_ABOUT = re.compile(r"(?i)^(?:and )?(?:what|how) about ")
_EMPTY_QUESTION = re.compile(
    r"hmm|so|ok|which(?: one| of these)?(?: (?:do|would) you \w+)?|thoughts", re.IGNORECASE
)
_ARGUES = re.compile(r"\b(?:is|are|would|can't|needs?|requires?)\b|'s ")
_ASSENTS = re.compile(r"(?i)that's (?:fine|right|ok|acceptable)|that trade|do (?:it|that)\b")
_SAYS_ONLY_NO = re.compile(
    r"(?i)(?:defer (?:it|that), )?(?:(?:that's|it's|that is|it is) )?"
    r"(?:out of scope|deferred|defer (?:it|that)|not (?:needed"
    r"|necessary|now|yet|in scope|worth it|(?:for|in) (?:now|v\d|the \w+|this \w+)))(?: for .+)?"
)
# Such a statement means nothing in a list of titles.
_POINTS_BACK = re.compile(r"(?i)^(?:it|that|they|this)\b(?! \w+ (?:is|will)\b)|\bthem\b")
_DANGLING = re.compile(
    r"(?: (?:a|an|the|and|or|of|to|in|on|for|with|by|at|as|that|is|are|from|without|what))+$"
)
_COMMON_OPENINGS = frozenset({"act", "universal", "change", "decide"})
_SMALL_OPENING = re.compile(
    r"(?:An?|The|In|On|We|It|They|Through|Via|Behind|Over|With|As|At|By|No|One) "
)

_LEANS_ON_EARLIER = (
    r"^(?:\w+ ){0,2}(?:it|this|that|them|these|those|both|either)\b(?!')|\bas[- ]is\b"
    r"|^(?:store|keep|treat|track|handle|include|put|save) (?:as|in|on|at|separate\w*|current)\b"
)

_UNSETTLED = (
    r"^(?:maybe|perhaps|i\b|what|how|why|where|which|should|could|can)\b|\.\.\.|: (?:yes|no)$"
)


def write_title(reading: Reading, choice: Clause | None) -> str:
    statement = as_statement(choice.claim) if choice else ""
    option = reading.picked_option
    if reading.agrees is not None and (reading.pointed or not reading.offer.options):
        return shortened(_yes_or_no_title(reading, statement))
    if reading.picked == 0 and points_back(option) and _OUR_ACTION.match(reading.offer.stem):
        # "Include it" means what the question proposed.
        return shortened(proposal(re.split(r",? or ", reading.offer.stem)[0]))
    said, offered = content_stems(statement), content_stems(option)
    if option and said.isdisjoint(offered):
        # "Pulled. Argo CD watches the repo" says more than the option does.
        adds_a_name = "technology" in load_lexicon().kinds_in(statement)
        statement = f"{option}: {_lower(statement)}" if adds_a_name else option
    elif option and said < offered:
        statement = option
    if reading.excludes_feature and _SAYS_ONLY_NO.fullmatch(statement):
        until = " for now" if "defer" in reading.answer.lower() else ""
        return shortened(proposal(reading.offer.stem, agreed=False) + until)
    if choice and choice.turned_down and " " not in statement and not reading.offer.stem:
        statement = f"{statement} rather than {choice.turned_down}"
    if statement:
        return shortened(_with_subject(statement, reading))
    if reading.offer.stem and not reading.offer.options and _approves(reading.answer):
        return shortened(proposal(reading.offer.stem))
    return shortened(reading.answer or reading.offer.stem)


def proposal(question: str, agreed: bool = True) -> str:
    """A yes-or-no question as a statement: "Should we use X?" gives "use X"."""
    question = trimmed(question.rpartition(": ")[2])
    if ours := _OUR_ACTION.match(question):
        action = as_statement(re.sub(r"^with ", "use ", ours[1]))
        if action.startswith("need "):
            return f"we {action}" if agreed else re.sub("^need (?:an? |any )?", "no ", action)
        return action if agreed else f"do not {action}"
    if theirs := _THEIR_ACTION.match(question):
        modal = theirs[1].lower() + ("" if agreed else " not")
        return f"{theirs[2]} {modal.replace('can not', 'cannot')} {theirs[3]}"
    if judged := _IS_IT_SO.match(question):
        return f"{judged[2]} {judged[1].lower()}{'' if agreed else ' not'} {judged[3]}"
    return f"{question}: {'yes' if agreed else 'no'}"


def _approves(answer: str) -> bool:
    return bool(load_lexicon().kinds_in(answer) & {"approve", "tradeoff", "decide"})


def _yes_or_no_title(reading: Reading, statement: str) -> str:
    """The question's proposal, the answer's own statement, or both where they fit."""
    settled = proposal(reading.offer.stem, bool(reading.agrees))
    kinds = load_lexicon().kinds_in(statement)
    acts = kinds & (_COMMON_OPENINGS | {"rule"})
    is_reason = not acts and _ARGUES.search(statement)
    if not statement or _ASSENTS.match(statement) or (is_reason and "technology" not in kinds):
        return settled
    if not reading.agrees:
        if _SAYS_ONLY_NO.fullmatch(statement):
            return settled
        if _POINTS_BACK.search(statement) and not settled.endswith(": no"):
            return settled
        is_brief = statement.count(" ") < 2
        return f"{settled}; {_lower(statement)}" if is_brief else statement
    if len(both := f"{settled.removesuffix(': yes')}: {_lower(statement)}") <= MAX_TITLE:
        return both
    if "technology" in load_lexicon().kinds_in(settled) and "technology" not in kinds:
        return settled
    return statement if acts or kinds & WEIGHTY_TOPICS else settled


def as_statement(claim: str) -> str:
    """ADR titles are imperative: "I've gone with X" gives "use X"."""
    for pattern in (_SPEAKER, _OPENING_VERB):
        if match := pattern.match(claim):
            verb = f"{list(_IMPERATIVES)[match.lastindex - 1]} " if match.lastindex else ""
            claim = verb + claim[match.end() :]
    return _AFTERTHOUGHT.sub("", claim)


def _with_subject(statement: str, reading: Reading) -> str:
    """A bare "Argon2id" says too little in a list of titles, so add what was asked about."""
    offer = reading.offer
    question = trimmed(offer.stem.partition(": ")[0])[:200]
    if _HAS_NO_SUBJECT.match(statement) and (topic := _topic(question)):
        return f"{topic} {_lower(statement)}"
    if _SAYS_ONLY_NO.fullmatch(statement) and question:
        return f"{_WHAT_ABOUT.sub('', question)}: {statement[0].lower()}{statement[1:]}"
    if statement.count(" ") > 3 or " for " in statement:
        return statement
    question = "" if _EMPTY_QUESTION.fullmatch(question) else question
    is_bare = statement.count(" ") < 2 and not statement.lower().startswith("use ")
    others = [option for option in offer.options if option != reading.picked_option]
    if offer.purpose and "this" not in offer.purpose:
        titled = f"{statement} {offer.purpose}"
    elif purpose := _ASKED_PURPOSE.match(question):
        titled = f"{statement} {purpose[1]}"
    elif subject := _subject(question) or (question if is_bare else ""):
        titled = f"{subject}: {_lower(statement)}"
    elif is_bare and len(others) == 1:
        titled = f"{statement} rather than {others[0]}"
    else:
        return statement
    return titled if len(titled) <= MAX_TITLE else statement


def _topic(question: str) -> str:
    """What "How should we version the API?" asks about, to go before "in the URL"."""
    asked = _ASKED_ACTION.match(question)
    return asked[1] if asked else ""


def _subject(question: str) -> str:
    for pattern in _SUBJECTS:
        if match := pattern.match(question):
            subject = match[1] + (match[2] or "")
            return "" if subject.lower() in {"it", "this", "that", "one", "option"} else subject
    is_heading = question.count(" ") < 4 and not re.match(
        r"(?i)wh|how|should|do|is |are ", question
    )
    return question if is_heading else ""


def _lower(statement: str) -> str:
    """Lower the first letter of a common opening word; anything else may be a name."""
    is_common = load_lexicon().kinds_in(statement.partition(" ")[0]) & _COMMON_OPENINGS
    if is_common or _SMALL_OPENING.match(statement):
        return statement[0].lower() + statement[1:]
    return statement


def shortened(title: str) -> str:
    """On one line and with a capital, cut at a pause if it is too long for a title."""
    title = trimmed(one_line(title))
    if len(title) > MAX_TITLE:
        head = title[: MAX_TITLE + 1]
        pause = max(head.rfind(mark) for mark in (", ", " and ", " with ", " (", " for "))
        cut = pause if pause >= MAX_TITLE * 3 // 4 else head.rfind(" ")
        title = trimmed(_DANGLING.sub("", head[: cut if cut > 0 else MAX_TITLE]))
    return capitalised(title)


def stands_alone(title: str) -> bool:
    """Whether it is a statement with a subject of its own, unlike "Include it"."""
    return bool(
        " " in title
        and keywords(title)
        and not is_question(title)
        and not points_back(title)
        and not re.search(_UNSETTLED, lowered(title))
    )


def points_back(text: str) -> bool:
    """Whether it leans on something said earlier, as "keep it" does."""
    return bool(re.search(_LEANS_ON_EARLIER, lowered(text)))


def titled(statement: str, subject: str = "", least_words: int = 4) -> str:
    """The statement as a title. One that says too little is put after its subject."""
    statement = trimmed(as_statement(without_chatter(unmarked(statement))))
    if len(statement) > MAX_TITLE:
        # Better a whole clause than most of two.
        statement = re.split(
            r"(?<=.{25})(?:[,;]| [-–—]| \(?(?:so|which|and then|but)) ", statement
        )[0]
    said = set(map(stem, keywords(statement)))
    needs_subject = len(said) < least_words or not stands_alone(statement)
    if subject and needs_subject and not set(map(stem, keywords(subject))) <= said:
        first, _, rest = statement.partition(" ")
        is_common = first.istitle() and (rest.islower() or first.lower() in EMPTY_WORDS)
        statement = f"{subject}: {statement[0].lower() + statement[1:] if is_common else statement}"
    return shortened(statement)
