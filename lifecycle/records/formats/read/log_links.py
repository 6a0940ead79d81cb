"""How the entries of a one-file log refer to each other: by an id, a title or an anchor."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Final

from lifecycle.core.adr.vocabulary import numbered_id
from lifecycle.project.record_names import anchor_of, own_id

_REFERENCE: Final = re.compile(
    r"\[(?P<label>[^\[\]]{1,300})\]\((?P<address>[^()\s]{1,300})\)"
    r"|(?i:(?<=by )|(?<=supersedes )|(?<=replaces )|(?<=amends ))"
    r"[\"“](?P<title>[^\"”\n]{1,200})[\"”]"
    r"|(?<![\w:/#-])(?P<id>[A-Z]{1,8}[-_ ]?\d{1,5})(?![\w-]|\.\d)"
)
#: Elsewhere in an entry, `D3` may as well be a library.
_ABOUT_LINKS: Final = re.compile(r"(?i)super[sc]ed|replac|amend|relat|\bsee\b|\]\(#")


class Siblings:
    def __init__(self, entries: Sequence[tuple[str, str]], *, numbered: bool) -> None:
        """Each entry is its id as the log spells it, and its title."""
        uses = Counter(anchor_of(title) for _, title in entries)
        links = {
            title: f"[{title}](#{anchor_of(title)})"
            for _, title in entries
            if uses[anchor_of(title)] == 1 and "]" not in title
        }
        self._by_anchor: dict[str, str] = {}
        self._by_id: dict[str, str] = {}
        for key, title in entries:
            number = int(re.sub(r"\D", "", key) or 0)
            is_id = numbered and key
            if name := (own_id(key) or numbered_id(number)) if is_id else links.get(title):
                self._by_anchor |= {_squashed(title): name} if title in links else {}
                self._by_id |= {_squashed(key): name} if key else {}

    def linked(self, body: str) -> str:
        """With each reference to another entry as the record reader will understand it."""
        return "\n".join(
            _REFERENCE.sub(self._name, line) if _ABOUT_LINKS.search(line) else line
            for line in body.split("\n")
        )

    def _name(self, found: re.Match[str]) -> str:
        if found["id"]:
            name = self._by_id.get(_squashed(found["id"]), found[0])
            return found[0] if _squashed(name) == _squashed(found[0]) else name
        if found["title"]:
            return self._by_anchor.get(_squashed(found["title"]), found[0])
        if not found["address"].startswith("#"):
            return found[0]
        # A heading's anchor has its id or date too.
        anchor = _squashed(found["address"])
        titles = [title for title in self._by_anchor if anchor.endswith(title)]
        by_id = self._by_id.get(anchor) or self._by_id.get(_squashed(found["label"]))
        return by_id or (self._by_anchor[max(titles, key=len)] if titles else found["label"])


def _squashed(text: str) -> str:
    """Without case, punctuation or leading zeros."""
    return re.sub(r"(?<!\d)0+(?=\d)", "", re.sub(r"[\W_]", "", text.casefold()))
