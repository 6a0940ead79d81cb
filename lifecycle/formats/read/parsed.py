"""What passes between the store and the code that reads and writes one file."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

from lifecycle.core.adr.model import ADREntity
from lifecycle.core.adr.vocabulary import ADRStatus, LinkKind, numbered_id
from lifecycle.formats.passages import Passage
from lifecycle.project.record_names import Shape, own_id, record_name

if TYPE_CHECKING:
    from lifecycle.formats.read.page import Page


class Reference(NamedTuple):
    """A link as one file states it. Only the whole folder can say which record it means."""

    kind: LinkKind
    #: The linked file, normalised and relative to the ADR folder; or its URL.
    path: str | None
    #: Used where there is no path, or no record at it.
    number: int | None
    line: int
    #: The qualifier of the folder that `number` counts in. None for a URL or a path outside them.
    folder: str | None = ""
    #: The link's label, or the id as written with the words that follow it.
    text: str = ""
    in_front_matter: bool = False


class ParsedRecord(NamedTuple):
    #: With `path` and `number`, but with no `id` and no links.
    record: ADREntity
    references: list[Reference]
    #: Each statement of the status, with its line.
    statuses: list[tuple[ADRStatus, int]]
    #: The decoded file without adrl's bookkeeping, for search.
    text: str
    #: The prose under each heading, without code and markup.
    sections: list[Passage]
    shape: Shape
    #: With the team's own prefix, as in `ARCH-001`; else empty.
    own_id: str
    #: A number that the page gives itself and its file's name does not, with the line.
    other_number: tuple[int, int] | None
    #: Of the page's words, so that a formatter does not change it. Not of the trailing section.
    checksum: str


class Target(NamedTuple):
    """What a link to a record needs in order to be written."""

    id: str
    number: int | None
    title: str
    #: None where no such record exists.
    path: str | None

    @property
    def label(self) -> str:
        """What a link calls a numbered record: its id, unless others share that."""
        name = self.id if self.id != self.path else record_name(self.id)
        return own_id(name) or numbered_id(self.number or 0)


class Directory(Protocol):
    """The folder, as seen by a writer of links."""

    def target(self, record_id: str) -> Target: ...

    def identify(self, reference: Reference) -> str:
        """The id that a reference stands for."""
        ...

    def neighbours(self) -> Sequence["Page"]:
        """Recent records and those being changed, for habits that one file does not show."""
        ...
