"""Assembles a record's parts from an exchange, using only its own words."""

from collections.abc import Sequence

from detectors.extraction.alternatives import find_alternatives
from detectors.extraction.clauses import Clause, clauses
from detectors.extraction.ranking import best, choice_candidates, reason_candidates
from detectors.extraction.title import proposal, write_title
from detectors.language.lexicon import load_lexicon
from detectors.language.reading import Reading, read
from detectors.language.replies import named_option
from detectors.language.text import capitalised
from detectors.learning.model import Model, load_model
from detectors.results import Components, Exchange

MAX_REASONS = 3
_JOINING = " \n,.;:!-–—"
# A little under even odds: a reader can strike out a stray sentence but cannot recover a lost one.
_LEAST_REASON_ODDS = -0.5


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
