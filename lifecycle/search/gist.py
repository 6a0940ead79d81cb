"""What a record decides and why, which search sets above whatever else the record mentions."""

import re
from collections.abc import Iterable
from typing import Final, NamedTuple

from detectors import text
from detectors.comparison import technologies_in
from detectors.statements import read_statement, sides
from lifecycle.formats.passages import Passage, plain
from lifecycle.records.views import Fields

_START_CHARS: Final = 600
_EXCERPT_CHARS: Final = 320
_SENTENCES_READ: Final = 12


class Gist(NamedTuple):
    """The parts of a record in which a word counts for more than in the body, and an excerpt."""

    title: str
    #: What the record picks, with each technology's other spellings and its kind: "database".
    choice: str
    #: The start of the decision, the tags, and the ids of the work that it came from.
    decision: str
    #: The start of the context. People tend to ask in the words of the problem.
    problem: str
    #: The sentences that state the decision and its reason.
    excerpt: str


def gist_of(fields: Fields, sections: Iterable[Passage]) -> Gist:
    decision = _sentences(fields["decision"])
    statements = [plain(fields["title"]), *decision[:2]]
    picked = [name.text for each in statements for name in read_statement(each).picked]
    # "Orders live in PostgreSQL" has no verb of choosing, but is still about a database.
    named = _described(" ".join(sides(each).kept for each in statements))
    sources = (fields["source_task_id"], fields["source_feature_id"], fields["source_epic_id"])
    labels = [*named, *fields["tags"], *filter(None, sources)]
    others = (each.text for each in sections if not (decision and decision[0] in each.text))
    problem = fields["context"] or " ".join(others)
    return Gist(
        fields["title"],
        " ".join([*picked, *_described(" ".join(picked))]),
        " ".join([fields["decision"][:_START_CHARS], *labels]),
        problem[:_START_CHARS],
        _excerpt(decision or _sentences(problem), _sentences(fields["rationale"])),
    )


def _sentences(markup: str) -> list[str]:
    prose = text.plain(text.without_code(markup[:10_000]))
    return [plain(each) for each in text.sentences(prose)[:_SENTENCES_READ]]


def _described(statement: str) -> list[str]:
    """The spellings and the kind of each technology that is named."""
    known = technologies_in(statement)
    return [word for each in known for word in (*each.names, each.role or each.family)]


def _excerpt(decision: list[str], rationale: list[str]) -> str:
    reasons = [each for each in decision if re.search(text.BECAUSE, each)] or rationale
    both = " ".join(dict.fromkeys([*decision[:1], *reasons[:1]] if reasons else decision))
    is_reason_cut = reasons and len(both) > _EXCERPT_CHARS
    return text.shorten(reasons[0] if is_reason_cut else both, _EXCERPT_CHARS)
