"""One changelog entry, and the Markdown that it is written as."""

import datetime as dt
import re
from typing import Final, NamedTuple

from lifecycle.text.markdown_escapes import to_markdown

FORMAT_VERSION: Final = 1
SHORT_SHA: Final = 7
#: Seven digits would be shared by two commits in one of six histories of 10,000.
KEY_LENGTH: Final = 16
_NUMBERED: Final = re.compile(r"(?:\w[\w./-]*:)?ADR-")


class StatusChange(NamedTuple):
    id: str
    title: str
    #: None for a record that the merge added.
    before: str | None
    #: None for one that it removed.
    after: str | None


class Entry(NamedTuple):
    #: The commits of the main branch that it covers, newest first.
    commits: list[str]
    pr: int | None
    title: str
    date: dt.date
    #: A GitHub login, where one is known.
    login: str
    name: str
    files_changed: int
    decisions: list[StatusChange]

    @property
    def reference(self) -> str:
        return f"PR #{self.pr}" if self.pr else self.commits[0][:SHORT_SHA]

    def as_json(self) -> dict[str, object]:
        return {
            "pr": self.pr,
            "title": self.title,
            "date": self.date.isoformat(),
            "sha": self.commits[0],
            "commits": self.commits,
            "author": f"@{self.login}" if self.login else self.name,
            "files_changed": self.files_changed,
            "decisions": [
                {"id": each.id, "title": each.title, "from": each.before, "to": each.after}
                for each in self.decisions
            ],
        }

    def as_markdown(self) -> str:
        author = f"@{self.login}" if self.login else to_markdown(self.name)
        lines = [
            f"## [{self.reference}] {to_markdown(self.title)} ({self.date})",
            f"- SHA: {self.commits[0][:SHORT_SHA]}",
            f"- Author: {author}",
            f"- Files changed: {self.files_changed}",
            *(_decision_line(change) for change in self.decisions),
            f"<!-- adrl covers {' '.join(sha[:KEY_LENGTH] for sha in self.commits)} -->",
        ]
        return "\n".join(lines) + "\n"


def _decision_line(change: StatusChange) -> str:
    move = f"{change.before or 'new'} → {change.after or 'removed'}"
    # A path that stands for an id could begin like a heading or a list.
    name = change.id if _NUMBERED.match(change.id) else f"ADR {change.id}"
    return f"- {to_markdown(name)}: {move} ({to_markdown(change.title)})"
