"""Assembles a record's parts from an exchange, using only its own words."""

import re
from collections.abc import Mapping, Sequence

from detectors.clauses import Clause, clauses, find_alternatives
from detectors.lexicon import WEIGHTY_TOPICS, load_lexicon
from detectors.reading import WAVERING, Reading, named_option, read
from detectors.results import Components, Exchange
from detectors.text import capitalised, content_stems, words
from detectors.titles import as_statement, proposal, write_title
from detectors.weights import Features, Model, load_model, weigh

_SHAPES = {
    "turns down": re.compile(
        r"^(?:we(?:'re| are| will|'ll)? |i(?:'d|'m)? |let's |this |it )?"
        r"(?:no|not|never|don't|do not|won't|shouldn't|should not|can't|stop|reject|veto(?:ing)?"
        r"|decided against)\b",
        re.IGNORECASE,
    ),
    "argues": re.compile(
        r"\b(?:can't|cannot|couldn't|would|wouldn't|could|doesn't|isn't|aren't|don't want|needs?"
        r"|wants?|requires?|already|too|most|enough|afford|costs?|cheap\w*|expensive|fast\w*"
        r"|slow\w*|simpl\w+|eas\w+|hard|better|worse|less|than|risk\w*|lets|means|gives|avoids"
        r"|saves|keeps|removes|knows?|matters?|worth|nobody|we have)\b",
        re.IGNORECASE,
    ),
    "recounts": re.compile(
        r"\b(?:was|were|looked at|considered|evaluated|tried|said|thought|earlier|used to"
        r"|originally|initially|previously)\b|^i \w+ed\b",
        re.IGNORECASE,
    ),
    "has a verb": re.compile(
        r"(?i)\b(?:is|are|was|has|have|can|will|would|must|do|does)\b|'[st]\b"
    ),
    "points back": re.compile(r"(?i)^(?:it|that|this|they|these|those)\b|\b(?:it|them|this|that)$"),
    "has a name": re.compile(r" [A-Z]\w|^\w+[A-Z\d]"),
}
_EMPTY_WORDS = frozenset(
    words(
        "a an the i we you it them this that that's it's they there is are be do does did "
        "to of for with on in out and or so no not yes none won't can't isn't am my i've i'm "
        "we're now up never"
    )
)
_WORDS_SCALE = 0.3

#: A clause that says what we will do, with a verb that the lists may lack.
_RESOLVES = re.compile(
    r"(?i)(?:always|never|do not|don't|no more|only|all|every|each|let's|we'll)\b"
    r"|.{0,60}\b(?:must|shall|will)\b"
)
_HAS_A_SUBJECT = re.compile(
    r"(?i)\b(?:i|we|you|he|she|they|it|our|my|their|his|her|some\w*|is|are|was|were|has|have|had"
    r"|says?|said|uses|used|runs|likes?|wants?|suggest\w+|recommend\w+)\b"
)
_TAKES_BACK = re.compile(
    r"(?i)\b(?:(?:scratch|scrap|forget|ignore|strike|cancel|undo) (?:that|it|this)|never ?mind"
    r"|(?:actually|wait|hmm),? (?:no|not|don't)|no,? wait|on second thoughts?|(?:just )?kidding"
    r"|take (?:that|it) back|changed my mind|or (?:maybe )?not|unless|if)\b"
)

MAX_REASONS = 3
_JOINING = " \n,.;:!-–—"
# A little under even odds: a reader can strike out a stray sentence but cannot recover a lost one.
_LEAST_REASON_ODDS = -0.5


def states_something(clause: Clause) -> bool:
    """Whether the claim has a word of its own, unlike "let's do it" or "decided"."""
    claim_words = words(clause.claim)
    cue_words = {
        word
        for mention in load_lexicon().mentions(claim_words)
        if mention.kind in {"decide", "approve", "praise", "change", "reject", "rule", "tradeoff"}
        for word in mention.phrase.split()
    }
    return bool(set(claim_words) - cue_words - _EMPTY_WORDS)


def choice_candidates(found: Sequence[Clause], reading: Reading) -> dict[int, Features]:
    """The features of each clause that could state the choice, by its position."""
    stating = [index for index, clause in enumerate(found) if states_something(clause)]
    offered = content_stems(reading.picked_option)
    setting = "answer" if reading.question_words else "comment"
    candidates = {}
    for rank, index in enumerate(stating):
        clause = found[index]
        facts = [f"{setting} clause {min(rank, 3)}", f"{setting} {_size(clause.claim)}"]
        if offered & content_stems(clause.claim):
            facts.append("names the option")
        if index and clause.joint == ":":
            facts += (f"introduced by {kind}" for kind in _kinds(found[index - 1].claim))
        if index + 1 < len(found):
            facts.append(f"followed by '{found[index + 1].joint}'")
        candidates[index] = _described(clause, clause.claim, facts)
    return candidates


def reason_candidates(found: Sequence[Clause], choice: int | None) -> dict[int, Features]:
    """The same for each clause near the choice that could justify it without a "because"."""
    anchor = -1 if choice is None else choice
    candidates = {}
    for index in range(max(0, anchor - 2), min(len(found), anchor + 4)):
        clause = found[index]
        if index != choice and clause.claim:
            facts = [f"distance {index - anchor}", _size(clause.text)]
            facts += ["no clause chooses"] * (choice is None) + ["last"] * (clause is found[-1])
            candidates[index] = _described(clause, clause.text, facts)
    return candidates


def best(
    candidates: Mapping[int, Features], weights: Mapping[str, float]
) -> tuple[int, float] | None:
    """The position of the likeliest candidate, and its log-odds."""
    scored = ((index, weigh(weights, values)) for index, values in candidates.items())
    return max(scored, key=lambda pair: pair[1], default=None)


def _size(text: str) -> str:
    return f"size {min(len(words(text)).bit_length(), 5)}"


def _kinds(text: str) -> list[str]:
    kinds = load_lexicon().kinds_in(text)
    return sorted(kinds | {"weighty"} if kinds & WEIGHTY_TOPICS else kinds)


def _described(clause: Clause, text: str, facts: list[str]) -> Features:
    text_words = words(text)
    names = [
        "bias",
        *facts,
        *_kinds(text),
        f"joined by '{clause.joint}'",
        *(name for name, shape in _SHAPES.items() if shape.search(text)),
        *(["has a contrast"] if clause.turned_down else []),
        *(["has a reason"] if clause.reason else []),
        *(f"opens with '{word}'" for word in text_words[:1]),
    ]
    return {f"'{word}'": _WORDS_SCALE for word in text_words} | dict.fromkeys(names, 0.6)


def extract(exchange: Exchange, model: Model | None = None) -> Components:
    model = model or load_model()
    reading = read(exchange, load_lexicon())
    found = clauses(reading.rest)
    ranked = None if reading.pointed else best(choice_candidates(found, reading), model.choice)
    position = ranked[0] if ranked else None
    choice = None if position is None else found[position]
    if choice:
        reading = _with_option_of(choice, found[0], reading)
    title = write_title(reading, choice)
    # After "yes", the choice is in the question, and the best clause may be only its reason.
    if choice and reading.agrees and choice.claim[-12:] not in title:
        position = None
    return Components(
        title=title,
        context="\n\n".join(filter(None, (exchange.question, exchange.context))),
        decision=_decision(exchange, reading),
        rationale=_rationale(found, position, model),
        alternatives=find_alternatives(reading, found, choice, title),
    )


def is_settled(exchange: Exchange) -> bool:
    """Whether it plainly picks an option or says what we will do, and nothing takes that back."""
    lexicon = load_lexicon()
    reading = read(exchange, lexicon)
    found = clauses(reading.rest)
    kinds = {mention.kind for mention in reading.answer_mentions}
    # A reason may well be about the past; the choice may not.
    kinds |= {"past"} if any("existing" in lexicon.kinds_in(c.claim) for c in found[:1]) else set()
    is_doubtful = kinds & {*WAVERING, "past"} or reading.ends_asking or reading.seeks == "a fact"
    if is_doubtful or _TAKES_BACK.search(reading.answer, 1):
        return False
    if reading.pointed or (reading.agrees is not None and not reading.offer.options):
        return True
    claims = [clause.claim for clause in found[:2] if states_something(clause)]
    for said in claims[:1]:
        claim = as_statement(said)
        opening = {m.kind for m in lexicon.mentions(words(claim)) if m.position == 0}
        names_a_choice = exchange.question and not _HAS_A_SUBJECT.search(claim)
        if opening & {"act", "change", "decide"} or _RESOLVES.match(said) or names_a_choice:
            return True
    return False


def _with_option_of(choice: Clause, opening: Clause, reading: Reading) -> Reading:
    """An option that is only named later, while arguing against it, was not picked."""
    picked = named_option(choice.claim, reading.offer)
    if picked is None and opening.claim.count(" ") < 4:
        picked = named_option(opening.claim, reading.offer)
    return reading._replace(picked=picked)


def _decision(exchange: Exchange, reading: Reading) -> str:
    """The answer, with a "B" or an opening "yes" spelled out so that it stands alone."""
    opening = reading.answer.removesuffix(reading.rest)
    # The answer's own text keeps the code blocks and lists that the reading leaves out.
    rest = exchange.answer[len(opening) :] if exchange.answer.startswith(opening) else reading.rest
    if reading.agrees is not None and (reading.pointed or not reading.offer.options):
        settled = capitalised(proposal(reading.offer.stem, reading.agrees))
        return f"{settled}. {capitalised(rest.lstrip(_JOINING))}".strip()
    if reading.pointed:
        return capitalised(reading.picked_option) + rest
    return exchange.answer


def _rationale(found: Sequence[Clause], choice: int | None, model: Model) -> str:
    """The stated reasons or, failing those, the clause near the choice that justifies it."""
    reasons = [clause.reason for clause in found[choice or 0 :] if clause.reason]
    reasons = reasons or [clause.reason for clause in found if clause.reason]
    if not reasons and (implied := best(reason_candidates(found, choice), model.reason)):
        position, odds = implied
        reasons = [found[position].text] if odds >= _LEAST_REASON_ODDS else []
    return ". ".join(map(capitalised, reasons[:MAX_REASONS]))
