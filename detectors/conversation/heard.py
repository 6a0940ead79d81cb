"""What is made of one turn of a conversation."""

from typing import NamedTuple


class Heard(NamedTuple):
    """Something that may be a decision, as the parts of a record."""

    title: str
    decision: str
    confidence: float
    #: `plan`, `prompt`, `reply`, `answer` or `remark`.
    source: str
    #: The words that it came from.
    exchange: str
    context: str = ""
    rationale: str = ""
    alternatives: tuple[str, ...] = ()
    consequences: tuple[str, ...] = ()
    #: A person clearly chose it, it is weighty, and its title stands alone.
    is_sure: bool = False
    #: It is said to hold everywhere, so the files edited next are not its scope.
    is_project_wide: bool = False
