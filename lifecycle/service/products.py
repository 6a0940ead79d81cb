"""Whether a name in a record is surely a product's, and so is worth offering as a rule."""

import re
from itertools import islice
from typing import Final

from lifecycle.rules.claims import Claim
from lifecycle.rules.dead_ends import DeadEnd
from lifecycle.rules.index import RuleIndex
from lifecycle.rules.technologies import BROAD, key_of, known_keys
from lifecycle.service.discover.tools import COMMON_WORDS, tool_names

#: An acronym, a variable, or a list.
_NO_PRODUCT: Final = re.compile(r"[A-Z]+s|[a-z]+_[a-z_]+|[^.]*/.*/.*")
_ENGLISH: Final = re.compile(r"(?i)[a-z]{3,}(?:less|ent|ive|ous|al|ful|ers|ic|able)")
_PART_OF_CODE: Final = r"\W* (?:tool|function|method|field|command|flag|column|endpoint)\b"


def is_product(index: RuleIndex, end: DeadEnd) -> bool:
    claim, text = end.claim, index.catalog.text(end.record)
    title = index.catalog.summary(end.record)["title"]
    name, escaped = claim.name, re.escape(claim.name)
    if _is_known(claim):
        return True
    if " " in name or _NO_PRODUCT.fullmatch(name) or re.search(escaped + _PART_OF_CODE, text):
        return False
    if re.search(rf"[`\[]{escaped}[`\]]", claim.quote) or "." in name:
        return True
    is_an_option = claim.role == "passed_over"
    # `CarrierWave`, or an option that is nothing but `gin-gonic/gin`.
    if re.fullmatch(r"(?:[A-Z][a-z]{2,}){2,}", name) and not (is_an_option and not claim.words):
        return True
    if claim.quote == name and re.fullmatch(r"[a-z]+(?:[-/][a-z]+)+", name):
        return True
    # A product keeps its capital, where an ordinary word is also written without one.
    is_a_word = name.istitle() and re.search(rf"(?<= ){re.escape(name.lower())}s?[ ,]", text)
    if is_a_word or _ENGLISH.fullmatch(name) or claim.key in COMMON_WORDS:
        return False
    is_swapped = claim.quote == title and re.search(r"(?i)\b(?:replac|instead|stop using)", title)
    # What stands against a product is most likely one too.
    chosen = (c.claim for c in index.claims_in(end.record) if c.claim.role in ("picked", "kept"))
    return bool(is_swapped) or (is_an_option and any(map(_is_known, islice(chosen, 2))))


def _is_known(claim: Claim) -> bool:
    is_listed = claim.key in known_keys() or claim.key in map(key_of, tool_names())
    return is_listed and claim.key not in BROAD
