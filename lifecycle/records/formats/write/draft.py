"""A page being edited. Every edit is read back before it is kept, so no text can forge a field."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Final

from lifecycle.records.formats.read.document import Document
from lifecycle.records.formats.read.page import Page

Lines = list[str]

_UNSHOWABLE: Final = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


class Draft:
    def __init__(
        self, page: Page, can_hold: Callable[[str], bool], neighbours: Callable[[], Sequence[Page]]
    ) -> None:
        self.neighbours = neighbours
        self.page = page
        self.can_hold = can_hold

    @property
    def document(self) -> Document:
        return self.page.document

    def attempt(
        self,
        candidates: Iterable[Lines],
        changing: Collection[str],
        goal: Callable[[Page], object] = bool,
    ) -> bool:
        """Keep the first candidate that reaches `goal` and changes only the fields named."""
        kept = _fingerprint(self.page, changing)
        for lines in candidates:
            page = Page(lines, self.document.path)
            if goal(page) and _fingerprint(page, changing) == kept:
                self.page = page
                return True
        return False

    def showable(self, text: str) -> str:
        """`text` without control characters, and with references for what the file cannot hold."""
        text = _UNSHOWABLE.sub("", re.sub(r"\r\n?", "\n", text))
        if self.can_hold(text):
            return text
        return "".join(char if self.can_hold(char) else f"&#{ord(char)};" for char in text)

    def one_line(self, text: str) -> str:
        return " ".join(self.showable(text).split())

    def literal(self, line: str) -> str:
        return self.document.markup.code(line.replace("`", "'").strip())


def _fingerprint(page: Page, changing: Collection[str]) -> list[object]:
    document = page.document
    # A decision that no section states is a guess from the rest, and moves with it.
    loose = () if page.content.sections("decision") else ("decision",)
    values = {name: value for name, value in page.values.items() if name not in changing}
    return [
        {name: value for name, value in values.items() if name not in loose},
        None if "links" in changing else [mention[:3] for mention in page.mentions],
        [document.lines[lines.start] for lines in document.trailers],
        document.outline.closer,
        document.find_conflict(),
        document.front is None,
    ]
