"""The handoff's file: three layers that adrl fixes, and below them the implementer's own.

The headings are those that Springfield's agents look for, by prefix.
"""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Final
from urllib.parse import quote

from lifecycle.core.adr.vocabulary import ADRStatus
from lifecycle.core.epic.model import Epic, Layers, Note
from lifecycle.core.errors import AdrlError, Refusal
from lifecycle.formats.markdown_escapes import bullets, line, prose
from lifecycle.planning.constraints import constraints_on
from lifecycle.planning.results import RecordInForce
from lifecycle.planning.session import EpicSession
from lifecycle.project.files import Decoded, decode
from lifecycle.project.guard import require_own_kind

_MARK: Final = "<!-- adrl handoff v1: write only under the last heading; the rest is checked. -->"
_WORKING: Final = "## Working (the implementer's own)"
WORKING_HEADING: Final = re.compile(r"^## Working\b.*\n?", re.MULTILINE)
_HANDOFF_SIGN: Final = re.compile(r"(?m)^#+ (?:Intent|Approach|Working \()|^<!-- adrl handoff")
_HANDOFF_NAME: Final = re.compile(r"(?i)todo|hand-?off")

PAUSE: Final = (
    "The chosen option has failed. Pause the work that depends on the approach, and go on with "
    "the rest, such as tests of the acceptance criteria, until the planner has decided again."
)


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
        old = saved.text.strip() if saved else ""
        is_like_one = not old or _HANDOFF_SIGN.search(old) or _HANDOFF_NAME.search(self.file.name)
        is_handoff = _MARK in old or (is_like_one and self.file.suffix.lower() in (".md", ".txt"))
        require_own_kind(self.file, self._session.workspace.root, "handoff", bool(is_handoff))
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


def fix_layers(session: EpicSession, epic: Epic) -> Layers:
    return Layers(
        intent=_intent(epic), approach=approach(epic), constraints=_constraints(session, epic)
    )


def approach(epic: Epic) -> str:
    decision = epic.decisions[-1]
    chosen = decision.option
    failures = [
        f"{option.title} ({option.id}) failed: {option.failure.evidence.removesuffix('.')}. "
        f"New constraint: {option.failure.constraint}"
        for option in epic.options
        if option.failure
    ]
    others = {o.id: f"{o.title} ({o.id}): {o.approach}" for o in epic.live_options}
    others.pop(chosen.id, None)
    learned = _list("Learned from failed options", failures)
    if epic.failure:
        return _blocks(PAUSE, learned, _list("Kept candidates", others.values()))
    why = dict.fromkeys(others, "It was not evaluated.") | decision.rivals
    replaces = (
        f" It will supersede {', '.join(decision.supersedes)}." if decision.supersedes else ""
    )
    return _blocks(
        line(f"Chosen: {chosen.title} (option {chosen.id})."),
        prose(chosen.approach),
        line(f"This is the hypothesis {decision.adr}, for the review to settle.{replaces}"),
        f"### Why\n\n{prose(decision.rationale)}",
        _list("Assumptions to test", chosen.assumptions),
        _list("Scope", decision.scope),
        _list("Turned down", (f"{text} ({why[name]})" for name, text in others.items())),
        learned,
    )


def _intent(epic: Epic) -> str:
    return _blocks(
        prose(epic.intent),
        _list("Acceptance criteria", epic.acceptance_criteria),
        _list("Definition of done", epic.definition_of_done),
    )


def _constraints(session: EpicSession, epic: Epic) -> str:
    found = constraints_on(session, epic)
    records = "\n".join(_record(session, epic, record) for record in found["adrs"])
    dead_ends = [f"{d['id']} {d['title']}: {d['why']}" for d in found["dead_ends"]]
    debt = [(item["epic"] == epic.id, f"{item['id']}: {item['text']}") for item in found["debt"]]
    return _blocks(
        f"### Decisions in force\n\n{records or 'None bears on this epic.'}",
        _list("Already rejected", dead_ends),
        _list("Quality thresholds", session.settings.quality),
        _list("Commit rules", session.settings.commit_rules),
        _list("Debt that this epic pays off", (text for is_own, text in debt if is_own)),
        _list("Debt not to worsen", (text for is_own, text in debt if not is_own)),
        _list("Learnings", (f"From {n['epic']}: {n['text']}" for n in found["learnings"])),
    )


def _record(session: EpicSession, epic: Epic, record: RecordInForce) -> str:
    link = os.path.relpath(
        session.workspace.root / record["path"], session.handoff_file(epic.id).parent
    )
    label = " (no stated status)" if record["status"] == ADRStatus.UNKNOWN else ""
    summary = line(f"{record['title']}{label}: {record['decision']}".removesuffix(": "))
    head = f"- [{line(record['id'])}]({quote(Path(link).as_posix())}) {summary}"
    details = [f"Caveat: {caveat}" for caveat in record["caveats"]]
    if record["basis"] not in ("scope", "lane"):
        how = "Inferred" if record["basis"] in ("inferred", "topic") else "Applies"
        details.append(f"{how}: {record['matched']}")
    return "\n".join([head, *(f"  - {line(detail)}" for detail in details)])


def _list(heading: str, texts: Iterable[str]) -> str:
    items = bullets(texts)
    return f"### {heading}\n\n{items}" if items else ""


def _blocks(*blocks: str) -> str:
    return "\n\n".join(filter(None, blocks))
