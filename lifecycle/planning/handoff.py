"""The handoff's file: three layers that adrl fixes, and below them the implementer's own.

The headings are those that Springfield's agents look for, by prefix.
"""

import re
from typing import Final

from lifecycle.core.epic.model import Epic, Layers, Note
from lifecycle.core.errors import AdrlError, Refusal
from lifecycle.planning.session import EpicSession
from lifecycle.text.encoding import Decoded, decode
from lifecycle.text.markdown_escapes import line

_MARK: Final = "<!-- adrl handoff v1: write only under the last heading; the rest is checked. -->"
_WORKING: Final = "## Working (the implementer's own)"
WORKING_HEADING: Final = re.compile(r"^## Working\b.*\n?", re.MULTILINE)


class Handoff:
    def __init__(self, session: EpicSession, epic: Epic) -> None:
        self._session = session
        self._epic = epic
        self.file = session.handoff_file(epic.id)
        # As the file should stand now, whatever a signal goes on to make of the epic.
        self._expected = _fixed_part(epic, epic.layers) if epic.layers else ""

    @property
    def is_intact(self) -> bool:
        try:
            saved = self._saved()
        except AdrlError:
            return False
        parts = WORKING_HEADING.split(saved.text if saved else "", maxsplit=1)
        return _lines(parts[0]) == _lines(self._expected)

    @property
    def working(self) -> str:
        saved = self._saved()
        if saved is None:
            return "\n".join(map(_bullet, self._epic.notes))
        parts = WORKING_HEADING.split(saved.text, maxsplit=1)
        if len(parts) == 2 and self._expected:
            return parts[1].strip("\n")
        # With no heading to go by, whatever adrl did not write is somebody's work.
        ours = set(_lines(self._expected))
        rest = (text for text in saved.text.split("\n") if text.rstrip() not in ours)
        return _demoted("\n".join(rest).strip("\n"))

    def write(self) -> str:
        """Stage the file with the epic's layers as they now are, and give its text."""
        if self._epic.layers is None:
            raise Refusal(
                "no_decision",
                f"{self._epic.id} has no handoff, because it has not been decided.",
                f"`adrl epic next {self._epic.id}` says what the decision needs.",
            )
        fixed = _fixed_part(self._epic, self._epic.layers)
        text = f"{fixed}\n\n{_WORKING}\n\n{self.working}".rstrip("\n") + "\n"
        self._stage(text)
        return text

    def append(self, note: Note) -> None:
        """The fixed layers are left as they stand, so that a note cannot hide a change to them."""
        if saved := self._saved():
            text = saved.text.rstrip("\n")
            heading = "" if WORKING_HEADING.search(text) else f"\n\n{_WORKING}"
            gap = "\n" if not heading and text.rpartition("\n")[2].startswith("- ") else "\n\n"
            self._stage(f"{text}{heading}{gap}{_bullet(note)}\n")

    def _saved(self) -> Decoded | None:
        data = self._session.records.files.read(self.file)
        return None if data is None else decode(data, self._session.name(self.file))

    def _stage(self, text: str) -> None:
        saved = self._saved()
        data = saved.encode(text) if saved and saved.can_hold(text) else text.encode()
        self._session.records.files.write(self.file, data)


def _fixed_part(epic: Epic, layers: Layers) -> str:
    return (
        f"# {epic.id}: {line(epic.title)}\n\n{_MARK}\n\n"
        f"## Intent (fixed)\n\n{layers.intent}\n\n"
        f"## Approach (decided)\n\n{layers.approach}\n\n"
        f"## Constraints (inherited)\n\n{layers.constraints}"
    )


def _lines(text: str) -> list[str]:
    """Without the blank space that editors change on saving."""
    return [text_line.rstrip() for text_line in text.split("\n") if text_line.strip()]


def _demoted(text: str) -> str:
    """A handoff written by hand has these headings too, which must not pass for ours."""
    return re.sub(r"(?m)^(?=## (?:Intent|Approach|Constraints|Working))", "#", text)


def _bullet(note: Note) -> str:
    about = f" (Assumption: {note.assumption})" if note.assumption else ""
    return f"- {line(f'{note.actor}: {note.text}{about}')}"
