"""The result of `enforce` as SARIF and as Markdown."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from typing import Final
from urllib.parse import quote

from lifecycle.service.enforce.results import Enforcement, Violation, summary, way_out
from lifecycle.text.lines import shorten
from lifecycle.text.markdown_escapes import to_markdown
from lifecycle.version import __version__

_SARIF_SCHEMA: Final = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
#: GitHub refuses a comment of more than 65,536 characters.
_MOST_ROWS: Final = 40
_FILES_SHOWN: Final = 3


def as_sarif(result: Enforcement, prefix: str = "") -> dict[str, object]:
    """SARIF 2.1.0. `prefix` is the way from the top of the repository to the project's root."""
    rules = {f"{each['adr']}/{each['code']}": each for each in result.findings}
    seen: Counter[str] = Counter()

    def reported(finding: Violation) -> dict[str, object]:
        rule = f"{finding['adr']}/{finding['code']}"
        # Without the line, so that an alert stays the same one as code moves.
        identity = ascii((rule, finding["file"], finding["message"]))
        seen[identity] += 1
        digest = hashlib.blake2b(identity.encode(), digest_size=12).hexdigest()
        record = _place(prefix + finding["location"], 1) | {"id": 1}
        return {
            "ruleId": rule,
            "ruleIndex": list(rules).index(rule),
            "level": finding["severity"],
            "message": _message(f"{finding['message']} The record says: {finding['quote']}"),
            "locations": [_place(prefix + finding["file"], finding["line"])],
            "relatedLocations": [] if finding["location"].startswith("../") else [record],
            "partialFingerprints": {"adrl/v1": f"{digest}:{seen[identity]}"},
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
    waivers = [(w["adr"], f"{w['file']}:{w['line']}", w["reason"]) for w in result.waivers]
    skipped = [(each["file"], each["reason"]) for each in result.skipped]
    parts = [
        "## Architecture decisions",
        summary(result),
        *_table("Findings", ("Level", "Where", "What", "The record says"), findings),
        *_table(
            "Decisions that govern the changed files",
            ("Record", "Title", "Status", "Known by", "Files"),
            decisions,
        ),
        *_table("Waived", ("Record", "Where", "Reason"), waivers),
        *_table("Not fully read", ("File", "Why"), skipped),
    ]
    return "\n\n".join(parts)


def _some(files: list[str]) -> str:
    more = f" and {len(files) - _FILES_SHOWN:,} more" if len(files) > _FILES_SHOWN else ""
    return ", ".join(files[:_FILES_SHOWN]) + more


def _table(heading: str, columns: tuple[str, ...], rows: Sequence[tuple[str, ...]]) -> list[str]:
    if not rows:
        return []
    cells = [
        [to_markdown(shorten(cell.replace("`", ""))) for cell in row] for row in rows[:_MOST_ROWS]
    ]
    lines = [f"| {' | '.join(row)} |" for row in (columns, ["---"] * len(columns), *cells)]
    more = [f"And {len(rows) - _MOST_ROWS:,} more."] if len(rows) > _MOST_ROWS else []
    return [f"### {heading}", "\n".join(lines), *more]
