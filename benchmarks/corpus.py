"""Score `adrl` on labelled folders of real records: how well it reads them, and how it edits them.

    python -m benchmarks.corpus ../shared/corpus/adrs

The folder holds one sub-folder for each set, and `expected.jsonl` with one line for each file.
Every command runs on a copy. The exit status is 1 if a target is missed.
"""

import argparse
import contextlib
import difflib
import io
import json
import os
import re
import shutil
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Final, NamedTuple

from lifecycle.cli.main import main as run_adrl

TARGETS: Final = {
    "record or not": 0.99,
    "number": 0.99,
    "title": 0.97,
    "status": 0.98,
    "date": 0.95,
    "successor": 0.90,
    "no false successor": 0.99,
    "transition reads back": 1.0,
    "other lines untouched": 1.0,
}
# Judged apart from the product's own reader, so that a misread line cannot excuse itself.
_MAY_CHANGE: Final = re.compile(r"\W*(?:status|date|super[sc]ede[sd]\b)", re.IGNORECASE)

Row = dict[str, Any]


class Outcome(NamedTuple):
    measure: str
    is_right: bool
    detail: str


def adrl(folder: Path, *arguments: str) -> Any:
    output = io.StringIO()
    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(io.StringIO()):
        run_adrl([*arguments, "--json", "--dir", str(folder)])
    return json.loads(output.getvalue())


def score_reading(folder: Path, rows: list[Row]) -> Iterator[Outcome]:
    listed = {record["file"]: record for record in adrl(folder, "list")}
    numbers = {record["id"]: record["number"] for record in listed.values()}
    for row in rows:
        found = listed.get(row["file"])
        yield Outcome("record or not", bool(found) == row["is_adr"], row["file"])
        if not row["is_adr"]:
            continue
        # A record that is not listed gets every field wrong.
        got = dict(found or {})
        successors = [numbers.get(each, each) for each in got.get("superseded_by", [])]
        got["superseded_by"] = successors[0] if successors else None
        for key in ("number", "title", "status", "date", "superseded_by"):
            measure = "successor" if key == "superseded_by" else key
            is_right = found is not None and got[key] == row[key]
            detail = f"{row['file']}: {got.get(key)!r}, expected {row[key]!r}"
            if row[key] is not None or key == "number":
                yield Outcome(measure, is_right, detail)
            elif key == "superseded_by":
                yield Outcome("no false successor", is_right, detail)


def score_editing(folder: Path, rows: list[Row]) -> Iterator[Outcome]:
    """Put each record through every event that its status allows, each time from the original."""
    records = adrl(folder, "list")
    statements = {row["file"]: row["status_raw"] or "" for row in rows}
    made = adrl(folder, "new", "Successor", "--decision", "Replace it.", "--status", "accepted")
    originals = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    for record in records:
        file = folder / record["file"]
        for status, event in _events(record["status"], made["id"]):
            answer = adrl(folder, event[0], record["file"], *event[1:])
            if answer.get("error", {}).get("code") == "no_decision":
                continue
            shown = adrl(folder, "show", record["file"])
            expected = {key: record[key] for key in ("title", "date", "number", "supersedes")}
            expected["status"] = status
            if status == "superseded":
                expected["superseded_by"] = [*record["superseded_by"], made["id"]]
            detail = f"{record['file']}: {event[0]} {answer.get('error', '')}"
            is_right = all(shown.get(key) == value for key, value in expected.items())
            yield Outcome("transition reads back", is_right, detail)
            lost = _lost_lines(originals[file], file.read_bytes(), statements[record["file"]])
            yield Outcome("other lines untouched", not lost, f"{detail} {lost}")
            for path, data in originals.items():
                if path.read_bytes() != data:
                    path.write_bytes(data)


def _events(status: str, successor: str) -> Iterator[tuple[str, list[str]]]:
    if status in ("proposed", "unknown"):
        yield "accepted", ["accept"]
        yield "rejected", ["reject", "--reason", "Too costly"]
    if status in ("accepted", "unknown"):
        yield "deprecated", ["deprecate", "--reason", "No longer needed"]
    if status not in ("rejected", "superseded"):
        yield "superseded", ["supersede", "--by", successor]


def _lost_lines(before: bytes, after: bytes, statement: str) -> list[str]:
    """The lines of `before` that are no longer in `after`, in order, and had no cause to go."""
    old, new = (data.decode().removesuffix("\n").split("\n") for data in (before, after))
    matcher = difflib.SequenceMatcher(None, old, new, autojunk=False)
    lost = [
        line
        for tag, start, end, _, _ in matcher.get_opcodes()
        if tag in ("replace", "delete")
        for line in old[start:end]
    ]
    rest = iter(new)
    kept = [line for line in old if not (line in lost and _may_change(line, statement))]
    return [] if all(line in rest for line in kept) else lost


def _may_change(line: str, statement: str) -> bool:
    return bool(_MAY_CHANGE.match(line) or (statement and statement in line))


def score(corpus: Path, scratch: Path, edit: bool = True) -> dict[str, list[Outcome]]:
    sets: dict[str, list[Row]] = defaultdict(list)
    for line in (corpus / "expected.jsonl").read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        sets[row["set"]].append(row)
    outcomes: dict[str, list[Outcome]] = defaultdict(list)
    for name, rows in sets.items():
        folder = shutil.copytree(corpus / name, scratch / name, copy_function=shutil.copyfile)
        for path in (folder, *folder.rglob("*/")):
            path.chmod(0o755)
        for outcome in (
            *score_reading(folder, rows),
            *(score_editing(folder, rows) if edit else ()),
        ):
            outcomes[outcome.measure].append(outcome._replace(detail=f"{name}/{outcome.detail}"))
    return outcomes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--read-only", action="store_true", help="skip the transitions")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["ADRL_CACHE_DIR"] = str(Path(scratch, "cache"))
        outcomes = score(options.corpus, Path(scratch), edit=not options.read_only)
    is_met = True
    for measure in filter(outcomes.__contains__, TARGETS):
        wrong = [outcome.detail for outcome in outcomes[measure] if not outcome.is_right]
        total = len(outcomes[measure])
        share = 1 - len(wrong) / total
        is_met = is_met and share >= TARGETS[measure]
        right = f"{total - len(wrong)}/{total}"
        print(f"{measure:24}{right:>9}{share:8.1%}  target {TARGETS[measure]:.0%}")
        for detail in wrong:
            print(f"    {detail}")
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
