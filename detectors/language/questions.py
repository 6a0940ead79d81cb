"""Tells a question that asks for a choice from one that asks for a fact."""

import re

from detectors.language.text import is_question, sentences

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


def what_is_sought(question: str) -> str:
    """One of the names above, or "" when the wording does not say."""
    asked = next(filter(is_question, sentences(question)), question)[:300]
    return next((name for name, pattern in _SOUGHT if pattern.search(asked)), "")
