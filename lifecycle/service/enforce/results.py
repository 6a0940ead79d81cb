"""What `enforce` gives."""

from typing import Literal, NamedTuple, TypedDict

from lifecycle.records.views import Identity
from lifecycle.text.lines import counted


class Violation(TypedDict):
    """One finding about one line of code."""

    #: The record's id, title and path from the project's root.
    adr: str
    title: str
    location: str
    #: The code, from the project's root.
    file: str
    line: int
    code: str
    severity: Literal["error", "warning"]
    basis: Literal["rule", "derived", "llm"]
    message: str
    #: The record's own words.
    quote: str


class Waived(TypedDict):
    adr: str
    file: str
    line: int
    reason: str


class Skipped(TypedDict):
    file: str
    #: `unparsable`, `huge`, `binary`, `generated`, `unreadable`, or why the LLM did not see it.
    reason: str


class Decision(Identity):
    """A record that governs some of the changed files."""

    title: str
    status: str
    #: How that is known, as in `context`.
    basis: str
    files: list[str]


class Enforcement(NamedTuple):
    #: There is no error; and under `strict`, no warning.
    ok: bool
    decisions: list[Decision]
    findings: list[Violation]
    waivers: list[Waived]
    skipped: list[Skipped]
    #: How many files were looked at, and how many written rules are in force.
    files: int
    rules: int

    @property
    def errors(self) -> list[Violation]:
        return [each for each in self.findings if each["severity"] == "error"]

    def as_json(self) -> dict[str, object]:
        return self._asdict()


def summary(result: Enforcement) -> str:
    errors = len(result.errors)
    counts = [counted(errors, "error"), counted(len(result.findings) - errors, "warning")]
    counts += [f"{len(result.waivers):,} waived"] if result.waivers else []
    counts += [f"{len(result.skipped):,} not fully read"] if result.skipped else []
    checked = f"{counted(result.files, 'file')} against {counted(result.rules, 'written rule')}"
    return f"Checked {checked} and the records' own words: {', '.join(counts)}."


def way_out(adr: str) -> str:
    return (
        f"To make an exception, put the comment `adrl: allow {adr} REASON` on that line. "
        f'To change the decision: adrl new "TITLE" --supersedes {adr}'
    )
