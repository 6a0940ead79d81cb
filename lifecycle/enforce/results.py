"""What `enforce` gives, and the same as SARIF and as Markdown."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from typing import Final, Literal, NamedTuple, TypedDict
from urllib.parse import quote

from detectors.text import counted, shorten
from lifecycle.project.files import digest
from lifecycle.records.views import Identity
from lifecycle.version import __version__

_SARIF_SCHEMA: Final = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
#: GitHub refuses a comment of more than 65,536 characters.
_MOST_ROWS: Final = 40
_FILES_SHOWN: Final = 3
_FOREIGN: Final = ("vendored", "generated")

Basis = Literal["rule", "derived", "llm"]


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
    basis: Basis
    message: str
    #: The record's own words.
    quote: str


class Hit(TypedDict):
    """A place that breaks a rule."""

    file: str
    line: int
    #: The package, module, code or line that matched; the file's path for a rule about files.
    text: str


class Objected(TypedDict):
    """An objection from a model's review, as it is stored."""

    #: The record's `file`.
    record: str
    file: str
    #: Of the record, and of the change to that file. The objection lapses with either.
    version: str
    line: int
    quote: str
    reason: str


class Waived(TypedDict):
    adr: str
    file: str
    line: int
    reason: str


class Skipped(TypedDict):
    file: str
    #: `vendored` or `generated`, which no rule covers; or why a file could not be checked.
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


def skipped_lines(result: Enforcement) -> list[str]:
    """The skipped files, summed up in at most two lines."""
    lines = []
    for is_foreign, opening in ((True, "Not the project's own"), (False, "Not fully checked")):
        some = [s for s in result.skipped if (s["reason"] in _FOREIGN) == is_foreign]
        if reasons := Counter(each["reason"] for each in some):
            counts = ", ".join(f"{count:,} {reason}" for reason, count in reasons.items())
            lines.append(f"{opening} ({counts}): {_some([each['file'] for each in some])}.")
    return lines


def summary(result: Enforcement) -> str:
    errors = len(result.errors)
    counts = [counted(errors, "error"), counted(len(result.findings) - errors, "warning")]
    counts += [f"{len(result.waivers):,} waived"] if result.waivers else []
    counts += [f"{len(result.skipped):,} skipped"] if result.skipped else []
    checked = f"{counted(result.files, 'file')} against {counted(result.rules, 'written rule')}"
    return f"Checked {checked} and the records' own words: {', '.join(counts)}."


def abridged(result: Enforcement, chars: int) -> dict[str, object]:
    """As JSON of about this size, errors first, with a count of what each list leaves out."""
    lists: dict[str, Sequence[object]] = {
        "findings": sorted(result.findings, key=lambda each: each["severity"]),
        "decisions": [each | {"files": each["files"][:_MOST_ROWS]} for each in result.decisions],
        "waivers": result.waivers,
        "skipped": result.skipped,
    }
    omitted = {"files": sum(len(each["files"][_MOST_ROWS:]) for each in result.decisions)}
    for name, entries in lists.items():
        sizes = [size for size in accumulate(len(repr(each)) for each in entries) if size <= chars]
        chars -= max(sizes, default=0)
        lists[name], omitted[name] = entries[: len(sizes)], len(entries) - len(sizes)
    return result.as_json() | lists | {"omitted": {k: n for k, n in omitted.items() if n}}


def way_out(adr: str) -> str:
    return (
        f"To make an exception, put the comment `adrl: allow {adr} REASON` on that line. "
        f'To change the decision: adrl new "TITLE" --supersedes {adr}'
    )


def as_sarif(result: Enforcement, prefix: str = "") -> dict[str, object]:
    """SARIF 2.1.0. `prefix` is the way from the top of the repository to the project's root."""
    rules = {f"{each['adr']}/{each['code']}": each for each in result.findings}
    seen: Counter[str] = Counter()

    def reported(finding: Violation) -> dict[str, object]:
        rule = f"{finding['adr']}/{finding['code']}"
        # Without the line, so that an alert stays the same one as code moves.
        identity = ascii((rule, finding["file"], finding["message"]))
        seen[identity] += 1
        record = _place(prefix + finding["location"], 1) | {"id": 1}
        return {
            "ruleId": rule,
            "ruleIndex": list(rules).index(rule),
            "level": finding["severity"],
            "message": _message(f"{finding['message']} The record says: {finding['quote']}"),
            "locations": [_place(prefix + finding["file"], finding["line"])],
            "relatedLocations": [] if finding["location"].startswith("../") else [record],
            "partialFingerprints": {"adrl/v1": f"{digest(identity, 12)}:{seen[identity]}"},
            "properties": {"basis": finding["basis"]},
        }

    described = [
        {
            "id": rule,
            "shortDescription": {"text": f"{finding['adr']}: {finding['title']}"},
            "help": {"text": f"See {finding['location']}. {way_out(finding['adr'])}"},
            "defaultConfiguration": {"level": finding["severity"]},
        }
        for rule, finding in rules.items()
    ]
    notices = [
        {"level": "warning", "message": _message(f"{each['file']} was not read: {each['reason']}")}
        for each in result.skipped
    ]
    run = {
        "tool": {"driver": {"name": "adrl", "version": __version__, "rules": described}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notices}],
        "results": [reported(finding) for finding in result.findings],
    }
    return {"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}


def _message(text: str) -> dict[str, str]:
    """In a SARIF message, square brackets would make a link."""
    return {"text": text.replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")}


def _place(path: str, line: int) -> dict[str, object]:
    artifact = {"uri": quote(path, errors="surrogateescape"), "uriBaseId": "%SRCROOT%"}
    return {"physicalLocation": {"artifactLocation": artifact, "region": {"startLine": line}}}


def as_markdown(result: Enforcement) -> str:
    """For a pull request: what the change breaks, and which decisions it touches."""
    findings = [
        (f["severity"], f"{f['file']}:{f['line']}", f["message"], shorten(f["quote"], 200))
        for f in sorted(result.findings, key=lambda each: each["severity"])
    ]
    decisions = [
        (d["id"], d["title"], d["status"], d["basis"], _some(d["files"])) for d in result.decisions
    ]
    columns = ("Record", "Title", "Status", "Known by", "Files")
    waivers = [(w["adr"], f"{w['file']}:{w['line']}", w["reason"]) for w in result.waivers]
    skipped = [(each["file"], each["reason"]) for each in result.skipped]
    parts = [
        "## Architecture decisions",
        summary(result),
        *_table("Findings", ("Level", "Where", "What", "The record says"), findings),
        *_table("Decisions that govern the changed files", columns, decisions),
        *_table("Waived", ("Record", "Where", "Reason"), waivers),
        *_table("Skipped", ("File", "Why"), skipped),
    ]
    return "\n\n".join(parts)


def _some(files: list[str]) -> str:
    more = f" and {len(files) - _FILES_SHOWN:,} more" if len(files) > _FILES_SHOWN else ""
    return ", ".join(files[:_FILES_SHOWN]) + more


def _table(heading: str, columns: tuple[str, ...], rows: Sequence[tuple[str, ...]]) -> list[str]:
    from lifecycle.formats.markdown_escapes import to_markdown

    if not rows:
        return []
    cells = [
        [to_markdown(shorten(cell.replace("`", ""))) for cell in row] for row in rows[:_MOST_ROWS]
    ]
    lines = [f"| {' | '.join(row)} |" for row in (columns, ["---"] * len(columns), *cells)]
    more = [f"And {len(rows) - _MOST_ROWS:,} more."] if len(rows) > _MOST_ROWS else []
    return [f"### {heading}", "\n".join(lines), *more]
