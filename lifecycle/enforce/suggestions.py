"""The dead ends of records, offered as rules."""

import re
from itertools import islice
from typing import Final

from detectors.technologies import BROAD, COMMON_WORDS, clients, key_of, known_keys, tool_names
from lifecycle.core.errors import BadInput
from lifecycle.enforce.claim_index import ClaimIndex
from lifecycle.enforce.claims import Claim
from lifecycle.enforce.dead_ends import DeadEnd, DeadEnds, Usage
from lifecycle.enforce.index import BINDING, RuleIndex
from lifecycle.enforce.rules import RuleView, rule_view
from lifecycle.enforce.run import head_of
from lifecycle.enforce.written import Rule, RuleKind, checked
from lifecycle.records.catalog import Catalog, RecordId

#: An acronym, a variable, or a list.
_NO_PRODUCT: Final = re.compile(r"[A-Z]+s|[a-z]+_[a-z_]+|[^.]*/.*/.*")
_ENGLISH: Final = re.compile(r"(?i)[a-z]{3,}(?:less|ent|ive|ous|al|ful|ers|ic|able)")
_PART_OF_CODE: Final = r"\W* (?:tool|function|method|field|command|flag|column|endpoint)\b"


def suggest_rules(catalog: Catalog, adr_id: RecordId | None = None) -> list[RuleView]:
    """The dead ends in records' own words, as rules that they do not have yet."""
    records = catalog.summaries() if adr_id is None else [catalog.summary(catalog.resolve(adr_id))]
    index = ClaimIndex(catalog)
    written = {
        (each.record, key_of(each.rule.target)) for each in RuleIndex(catalog).rules() if each.rule
    }
    dead_ends = DeadEnds(index, Usage(index, lambda: head_of(catalog.workspace), {}))
    return [
        rule_view(record, rule, end.claim.quote)
        for record in records
        if record["status"] in BINDING
        for end in dead_ends.in_record(record["file"])
        if (record["file"], end.claim.key) not in written
        and is_product(index, end)
        and (rule := _as_rule(catalog, dead_ends, end))
    ]


def _as_rule(catalog: Catalog, dead_ends: DeadEnds, end: DeadEnd) -> Rule | None:
    name, places = end.claim.name, end.claim.places.split()
    is_module = re.fullmatch(r"(?:java|javax|System|std|os)(?:\.|::).+|.+::.+|.+\\.+", name)
    paths = tuple(catalog.stored_fields(end.record)["scope"])
    if dead_ends.is_unbounded(end.record, end.claim):
        paths = ()
    if places:
        paths = tuple(
            f"{'!' * (places[0] == '!')}**/{place}*/**" for place in places if place != "!"
        )
    # "MongoDB" or "Moment.js" is no package's name, and stands for several.
    is_package = name.islower() and " " not in name and end.claim.key not in clients()
    kind: RuleKind = "import" if is_module else "dependency" if is_package else "technology"
    try:
        return checked(Rule(kind, name, paths))
    except BadInput:
        return None


def is_product(index: ClaimIndex, end: DeadEnd) -> bool:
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
