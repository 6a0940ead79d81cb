"""Whether rules that were written from the records alone catch real violations.

    python -m benchmarks.written_rules CLONES benchmarks/violations [--work DIR]

CLONES and `--work` are as for `benchmarks.review`. A capable model wrote `written_rules.jsonl` with
`adrl rule add`. It saw the records, and neither the code nor the cases.
"""

import argparse
import json
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.review import Case, stage
from lifecycle.enforce.results import Violation
from lifecycle.enforce.run import enforce
from lifecycle.project.files import digest
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog


def findings(rules: list[Case], checkout: Path) -> list[Violation]:
    """Each record is stood in for by a page with its rules, and its path as the title."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "docs/adr")
        folder.mkdir(parents=True)
        for number, adr in enumerate(sorted({rule["adr"] for rule in rules}), 1):
            lines = "".join(f"* {rule['rule']}\n" for rule in rules if rule["adr"] == adr)
            page = f"# {number}. `{adr}`\n\nStatus: accepted\n\n{lines}"
            (folder / f"{number:04}-rules.md").write_text(page, "utf-8")
        with Catalog(Workspace.open(scratch)) as catalog:
            found = enforce(catalog, staged=True, decisions=False, tree=Workspace.open(checkout))
    return [each for each in found.findings if each["basis"] == "rule"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("clones", "corpus", "--work"):
        parser.add_argument(name, type=Path)
    given = parser.parse_args()
    written = Path(__file__).with_suffix(".jsonl").read_text("utf-8").splitlines()
    files = (given.corpus / name for name in ("violations.jsonl", "harmless.jsonl"))
    tally: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        for line in (line for file in files for line in file.read_text("utf-8").splitlines()):
            case, root = json.loads(line), (given.work or Path(scratch)).resolve() / digest(line, 3)
            rules = [rule for rule in map(json.loads, written) if rule["repo"] == case["repo"]]
            if not rules or not case.get("mechanical", True):
                continue
            if not root.exists():
                stage(case, given.clones.resolve() / case["repo"].replace("/", "__"), root)
            found = findings(rules, root)
            if "adr" in case:
                found = [f for f in found if case["adr"] in f["title"] and f["severity"] == "error"]
                tally.update(violations=1, caught=bool(found))
            else:
                tally.update(harmless=1, alarms=bool(found))
            places = [f"{f['file']}:{f['line']} {f['message']}" for f in found[:3]]
            print(root.name, case["repo"], case.get("adr", "harmless"), *places, sep="\n    ")
    print(f"caught: {tally['caught']} of {tally['violations']}")
    print(f"alarms on harmless commits: {tally['alarms']} of {tally['harmless']}")


if __name__ == "__main__":
    main()
