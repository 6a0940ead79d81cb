"""Export the `review` requests for real violations and harmless commits, and score the answers.

    python -m benchmarks.review CLONES benchmarks/violations OUT [--work DIR]

CLONES holds each repository as `OWNER__NAME`, and is left unchanged. Each request is written to
`OUT/CASE-N.request.json`, under a name that says nothing. Have any model write `CASE-N.answer.json`
beside it, and run this again: it scores the answers, and exports the requests that they lead to.
`--work` keeps the checkouts between runs.
"""

import argparse
import json
import os
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from lifecycle.assist.protocol import Selection
from lifecycle.assist.requests import offers, settle
from lifecycle.enforce.run import enforce
from lifecycle.project.files import digest
from lifecycle.project.repository import run_git
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog

Case = dict[str, Any]


def stage(case: Case, source: Path, root: Path) -> None:
    """A violation is a fix in reverse. Either way the change ends up staged, with no message."""
    run_git(root.parent, "clone", "-q", "--shared", "-n", str(source), str(root))
    commit = case.get("fix") or case["commit"]
    rows = [row.split("\t", 1) for row in _lines(root, "ls-tree", "-r", commit)]
    blobs = "".join(f"{details.split()[2]}\n" for details, _ in rows).encode()
    states = run_git(root, "cat-file", "--batch-check", stdin=blobs).decode().splitlines()
    # A snapshot of a repository may lack its largest files.
    absent = [row[1] for row, state in zip(rows, states, strict=True) if state.endswith("missing")]
    patterns = "\n".join(["/*", *(f"!/{path}" for path in absent)]).encode()
    run_git(root, "sparse-checkout", "set", "--no-cone", "--stdin", stdin=patterns)
    run_git(root, "checkout", "-q", "--detach", commit, timeout=600)
    if "fix" in case:
        run_git(root, "checkout", f"{commit}^", "--", *case["files"])
    else:
        run_git(root, "reset", "-q", "--soft", f"{commit}^")


def _lines(root: Path, *arguments: str) -> list[str]:
    return run_git(root, "-c", "core.quotePath=false", *arguments).decode().splitlines()


def review(case: Case, root: Path, out: Path, tally: Counter[str]) -> None:
    workspace = Workspace.open(root)
    workspace.warn = lambda message: None
    (workspace.state_dir / "answers-v1.json").unlink(missing_ok=True)
    seen: set[str] = set()
    found: list[Any] = []
    facts: Counter[str] = Counter()
    with Catalog(workspace) as catalog:
        broken = next((r for r in catalog.summaries() if r["location"] == case.get("adr")), None)
        offline = enforce(catalog, staged=True, decisions=False).findings
        selection = Selection(staged=True)
        while offer := next((o for o in offers(catalog, selection) if o.id not in seen), None):
            seen.add(offer.id)
            request, name = offer.request(), f"{root.name}-{len(seen)}"
            text = json.dumps(request, ensure_ascii=False)
            (out / f"{name}.request.json").write_text(text, "utf-8")
            tally.update(requests=1, characters=len(text))
            tally["largest"] = max(tally["largest"], len(text))
            if broken and not offer.task.data.read:
                facts += _shown(request["material"], broken["id"], catalog.text(broken["file"]))
            if not (answer := out / f"{name}.answer.json").exists():
                tally["unanswered"] += 1
                continue
            result = settle(offer, json.loads(answer.read_text("utf-8")))
            found += result["findings"]
            tally["refused"] += not result["accepted"]
            for problem in result["problems"]:
                print(f"  {name} was refused: {problem['where']}: {problem['message']}")
    if "adr" in case:
        facts["caught"] = any(each["location"] == case["adr"] for each in found)
        facts["offline"] = any(each["location"] == case["adr"] for each in offline)
        tally.update(["violations", *+facts])
        print(f"{root.name} {case['repo']} {Path(case['adr']).name[:20]}: {', '.join(+facts)}")
    else:
        tally.update(harmless=1, alarms=bool(found), offline_alarms=any(f["adr"] for f in offline))
        for each in found:
            print(f"{root.name} {case['repo']} alarm: {each['file']}: {each['message']}")


def _shown(material: dict[str, Any], record_id: str, text: str) -> Counter[str]:
    given = [each["text"] for each in material["records"] if each["id"] == record_id]
    is_named = any(line.startswith(f"{record_id} ") for line in material["others"])
    is_whole = bool(given) and not given[0].endswith("[…]") and len(given[0]) > len(text) // 2
    return Counter(listed=bool(given) or is_named, given=bool(given), uncut=is_whole)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("clones", "corpus", "out", "--work"):
        parser.add_argument(name, type=Path)
    given = parser.parse_args()
    given.out.mkdir(parents=True, exist_ok=True)
    files = (given.corpus / name for name in ("violations.jsonl", "harmless.jsonl"))
    tally: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        work = (given.work or Path(scratch)).resolve()
        work.mkdir(parents=True, exist_ok=True)
        os.environ["ADRL_CACHE_DIR"] = str(work / "cache")
        for line in (line for file in files for line in file.read_text("utf-8").splitlines()):
            case, root = json.loads(line), work / digest(line, 3)
            if not root.exists():
                stage(case, given.clones.resolve() / case["repo"].replace("/", "__"), root)
            review(case, root, given.out, tally)
    print(
        f"{tally['requests']} requests of {tally['characters'] // tally['requests']:,} characters"
        f" on average and {tally['largest']:,} at most; {tally['unanswered']} unanswered,"
        f" {tally['refused']} refused\n"
        f"the broken record of {tally['violations']}: listed {tally['listed']},"
        f" given with its text {tally['given']}, uncut {tally['uncut']}\n"
        f"offline, with no rule: {tally['offline']} caught, {tally['offline_alarms']} alarms\n"
        f"caught with the right record: {tally['caught']} of {tally['violations']}\n"
        f"alarms on harmless commits: {tally['alarms']} of {tally['harmless']}"
    )


if __name__ == "__main__":
    main()
