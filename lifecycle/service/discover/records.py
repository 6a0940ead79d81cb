"""What each record chose and what it turned away, to compare with the history."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from lifecycle.records.catalog import Catalog
from lifecycle.records.views import Summary
from lifecycle.rules.claims import Claim
from lifecycle.rules.derived import claims_of
from lifecycle.service.discover.candidate import Discovery
from lifecycle.service.discover.timeline import Usage
from lifecycle.service.inbox.items import wording


class Stance(NamedTuple):
    """The keys of the things that a record names, read as `enforce` reads them."""

    record: Summary
    #: What its title says to use, and then also what its decision does.
    picked: set[str]
    chosen: set[str]
    turned_away: set[str]

    @classmethod
    def of(cls, catalog: Catalog, record: Summary) -> "Stance":
        title, fields = record["title"], catalog.stored_fields(record["file"])
        claims = claims_of(title, fields["decision"], fields["alternatives_considered"])
        picked = {claim.key for claim in claims if claim.role == "picked"}
        kept = {claim.key for claim in claims if claim.role == "kept" and claim.quote != title}
        return cls(
            record, picked, picked | kept, {c.key for c in claims if _is_a_refusal(c, title)}
        )

    def is_titled_for(self, usage: Usage) -> bool:
        return not self.picked.isdisjoint(usage.keys)

    def chose(self, usage: Usage) -> bool:
        return not self.chosen.isdisjoint(usage.keys)

    def refused(self, usage: Usage) -> bool:
        return not self.turned_away.isdisjoint(usage.keys) and not self.chose(usage)


def _is_a_refusal(claim: Claim, title: str) -> bool:
    # "X alone" is an option that lost to "X with Y", and X is still used.
    if claim.role == "passed_over" and claim.name.lower() in title.lower():
        return False
    # A ban in one place says nothing of the rest of the project.
    return claim.role not in ("picked", "kept") and not claim.is_doubtful and not claim.places


def covering_record(found: Discovery, stances: Sequence[Stance]) -> str | None:
    """The id of the record that says the same: by its title, else by its decision."""
    words = wording(found.title)
    covering = [stance for stance in stances if wording(stance.record["title"]) == words]
    for usage in found.usages[:1]:
        if found.chosen:
            covering += [stance for stance in stances if stance.is_titled_for(usage)]
            covering += [stance for stance in stances if stance.chose(usage)]
        else:
            covering += [s for s in stances if s.refused(usage) or _fell_with(s, usage)]
    return covering[0].record["id"] if covering else None


def _fell_with(stance: Stance, usage: Usage) -> bool:
    title = stance.record["title"]
    if stance.record["status"] in ("rejected", "deprecated"):
        return stance.is_titled_for(usage)
    return bool(
        re.match(r"(?i)(?:do not|don['’]t|never|no|abandon)\b", title)
    ) and usage.is_named_in(title)
