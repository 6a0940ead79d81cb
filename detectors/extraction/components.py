"""Assembles a record's parts from an exchange, using only its own words."""

from detectors.extraction.alternatives import find_alternatives
from detectors.extraction.choice import choice_index
from detectors.extraction.clauses import clauses
from detectors.extraction.rationale import find_rationale
from detectors.extraction.title import proposal, write_title
from detectors.language.lexicon import load_lexicon
from detectors.language.reading import Reading, read
from detectors.language.text import capitalised
from detectors.results import Components, Exchange


def extract(exchange: Exchange) -> Components:
    reading = read(exchange, load_lexicon())
    found = clauses(reading.rest)
    choice = None if reading.pointed else choice_index(found, reading)
    title = write_title(reading, None if choice is None else found[choice])
    # After "yes", the choice is in the question, and the first clause may be its reason.
    restates = choice is not None and (not reading.agrees or found[choice].claim[1:] in title)
    return Components(
        title=title,
        context="\n\n".join(filter(None, (exchange.question, exchange.context))),
        decision=_decision(exchange, reading),
        rationale=find_rationale(found, choice if restates else None),
        alternatives=find_alternatives(reading, found, title),
    )


def _decision(exchange: Exchange, reading: Reading) -> str:
    """The answer, with a "B" or a bare "yes" spelled out so that it stands alone."""
    if reading.agrees is not None and (reading.pointed or not reading.rest.strip(" .!")):
        return f"{capitalised(proposal(reading.offer.stem, reading.agrees))}."
    if reading.pointed:
        return capitalised(reading.picked_option) + reading.rest
    return exchange.answer
