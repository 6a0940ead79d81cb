"""What a kind of request must provide, and the parts that the kinds share."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, Final, Generic, NamedTuple, TypedDict, TypeVar

from pydantic import BaseModel, ConfigDict

from detectors.llm.client import load_prompt
from detectors.text import sentences, words
from lifecycle.enforce.results import Violation
from lifecycle.formats.passages import plain
from lifecycle.records.catalog import Catalog, RecordId

#: For a whole request as JSON. Agent hosts cut a tool's result not far above this.
MAX_REQUEST_CHARS: Final = 35_000
#: Left for the id, the subject and the keys, and for what redaction may add.
_MARGIN_CHARS: Final = 1_200
HOW_TO_QUOTE: Final = "Copy a whole sentence, or three or more words in a row, exactly."

Material = dict[str, Any]


class Selection(NamedTuple):
    """What the caller asked about. A kind ignores the parts that mean nothing to it."""

    kind: str | None = None
    record: RecordId | None = None
    base: str | None = None
    staged: bool = False


class Task(NamedTuple):
    """A request that waits, without its material."""

    #: Changes when the material does, so that an answer to old material is refused.
    key: str
    #: One line for a person.
    subject: str
    #: Whatever the kind needs to build the material and to use the answer.
    data: Any = None
    #: Offered even if it was answered before.
    is_asked_again: bool = False


class Problem(TypedDict):
    #: A place in the answer, such as `rules.0.quote`.
    where: str
    #: What is wrong, and how to mend it.
    message: str


class Applied(NamedTuple):
    #: The inbox items that the answer became.
    items: Sequence[str] = ()
    findings: Sequence[Violation] = ()
    #: JSON that the kind gets back in `answered`.
    note: Any = None
    #: For each proposed rule, where today's code breaks it.
    hits: Sequence[dict[str, Any]] = ()


class Shape(BaseModel):
    """An answer, or a part of one. A misspelt key is refused, since it would lose that part."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)


Answer = TypeVar("Answer", bound=BaseModel)


class Kind(ABC, Generic[Answer]):
    """One kind of request. To add one, subclass this and list it in `requests.KINDS`.

    A subclass's docstring describes its MCP prompt.
    """

    name: ClassVar[str]
    #: Its instructions, as `load_prompt` names them.
    prompt: ClassVar[str]
    answer_model: type[Answer]

    def __init__(self, catalog: Catalog, selection: Selection, answered: Mapping[str, Any]) -> None:
        self.catalog = catalog
        self.workspace = catalog.workspace
        self.selection = selection
        #: The note of each answered task of this kind, by the task's key.
        self.answered = answered

    @abstractmethod
    def tasks(self) -> Iterator[Task]:
        """Most useful first. Answered ones may be among them; they are not offered again."""

    @abstractmethod
    def material(self, task: Task) -> Material:
        """At most `room()` characters by `size_of`. It is redacted afterwards."""

    @abstractmethod
    def problems(self, task: Task, answer: Answer) -> Iterator[Problem]:
        """All that is unsound in an answer that fits the schema. This changes nothing."""

    @abstractmethod
    def apply(self, task: Task, answer: Answer) -> Applied:
        """Use a sound answer. Doing so twice must do no harm, and nothing may come to bind."""

    @classmethod
    def instructions(cls) -> str:
        return f"{load_prompt(cls.prompt)}\n\n{load_prompt('assist/data.v1')}"

    def schema(self) -> dict[str, Any]:
        return self.answer_model.model_json_schema()

    def room(self) -> int:
        return MAX_REQUEST_CHARS - size_of([self.instructions(), self.schema()]) - _MARGIN_CHARS


def size_of(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False))


def is_quoted(quote: str, text: str, least_words: int = 3) -> bool:
    """Whether the text has these words in this order. Markup and case do not count.

    An ellipsis in the quote stands for words that were left out.
    """
    pieces = [_wording(piece) for piece in re.split(r"\.\.\.|…", quote)]
    if max(len(piece.split()) for piece in pieces) < least_words:
        return " " in pieces[0] and pieces[0] in map(_wording, sentences(text))
    whole = _wording(text)
    # A quote may keep or drop the targets of links.
    return any(_in_order(pieces, each) for each in (whole, _wording(plain(text))))


def _wording(text: str) -> str:
    return " ".join(words(text.replace("_", " ")))


def _in_order(pieces: list[str], text: str) -> bool:
    at, text = 0, f" {text} "
    for piece in filter(None, pieces):
        if (at := text.find(f" {piece} ", at)) < 0:
            return False
        at += len(piece)
    return True
