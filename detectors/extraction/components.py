"""Assembles a record's parts from an exchange."""

import re

from detectors.results import Components, Exchange


def extract(exchange: Exchange) -> Components:
    choice, *reason = re.split(r",? (?:because|since) ", exchange.answer, maxsplit=1)
    title = re.sub(r"(?i)^we(?: will|'ll| should) ", "", choice.split("\n")[0])[:80].rstrip(".")
    return Components(
        title[:1].upper() + title[1:], exchange.question, exchange.answer, "".join(reason)
    )
