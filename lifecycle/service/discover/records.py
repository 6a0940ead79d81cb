"""What each record chose and what it turned away, to compare with the history."""

import re
from collections.abc import Sequence
from typing import Final, NamedTuple

from lifecycle.records.views import RecordView
from lifecycle.service.discover.candidate import Discovery
from lifecycle.service.discover.timeline import Usage
from lifecycle.service.inbox.items import wording

_OPENING_CHARS: Final = 700
_TURNED_AWAY: Final = re.compile(
    r"(?i)\b(?:instead of|rather than|over|away from|from(?=[^.;]* to )|replac\w+|not|never"
    r"|no longer"
    r"|no|without|stop|drop\w*|remov\w+|abandon\w*|avoid|retir\w+|deprecat\w+|\w+n['’]t)\b"
    r".*?(?=\s(?:with|by|in favou?r|because|but|and use)\b|(?<!not)\sto\s(?!use)|[;:\n]|\.(?:\s"
    r"|$)|$)"
)


class Stance(NamedTuple):
    record: RecordView
    #: The title, and the opening of the decision, without what they turn away.
    title: str
    chosen: str
    turned_away: str

    @classmethod
    def of(cls, record: RecordView) -> "Stance":
        title, decision = record["title"], record["decision"][:_OPENING_CHARS]
        away = _TURNED_AWAY.findall(f"{title}\n{decision}")
        # An alternative is named first; what follows says why not, and may name the winner.
        others = (re.split(r"[:(,;.] | - ", text)[0] for text in record["alternatives_considered"])
        chosen = _TURNED_AWAY.sub(" ", decision)
        return cls(
            record, f" {_TURNED_AWAY.sub(' ', title)}", chosen, "\n ".join(["", *away, *others])
        )

    def chose(self, usage: Usage) -> bool:
        return usage.is_named_in(self.title) or usage.is_named_in(self.chosen)

    def refused(self, usage: Usage) -> bool:
        return usage.is_named_in(self.turned_away) and not self.chose(usage)


def covering_record(found: Discovery, stances: Sequence[Stance]) -> str | None:
    """The id of the record that says the same: by its title, else by its decision."""
    words = wording(found.title)
    covering = [stance for stance in stances if wording(stance.record["title"]) == words]
    for usage in found.usages[:1]:
        if found.chosen:
            covering += [stance for stance in stances if usage.is_named_in(stance.title)]
            covering += [stance for stance in stances if usage.is_named_in(stance.chosen[:250])]
        else:
            covering += [s for s in stances if s.refused(usage) or _fell_with(s, usage)]
    return covering[0].record["id"] if covering else None


def _fell_with(stance: Stance, usage: Usage) -> bool:
    return stance.record["status"] in ("rejected", "deprecated") and usage.is_named_in(stance.title)
