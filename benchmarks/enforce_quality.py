"""What `adrl enforce` catches with no rule written, and how often it alarms on real commits.

    python -m benchmarks.enforce_quality CLONES changes.jsonl [--commits 100]

CLONES holds each repository as `OWNER__NAME`, and is left unchanged. A change is `{"repo", "id",
"adr", "violates", "kind", "file", "append", "insert_after"}`. Old commits are held against today's
records, which is the harder test.
"""

import argparse
import json
import os
import shutil
import tempfile
from collections import Counter
from pathlib import Path
from typing import NotRequired, TypedDict

from lifecycle.core.errors import AdrlError
from lifecycle.enforce.results import Violation
from lifecycle.enforce.run import enforce
from lifecycle.project.repository import run_git
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog


class Change(TypedDict):
    repo: str
    id: str
    adr: str
    violates: bool
    kind: str
    file: str
    append: str
    insert_after: NotRequired[str]


def findings(root: Path, staged: bool = False) -> list[Violation]:
    with Catalog(Workspace.open(root)) as catalog:
        return enforce(catalog, staged=staged, decisions=False).findings


def with_change(root: Path, change: Change) -> list[Violation]:
    file = root / change["file"]
    saved = file.read_bytes() if file.exists() else None
    lines = (saved or b"").decode().splitlines(keepends=True)
    anchor = change.get("insert_after")
    at = next((n for n, line in enumerate(lines, 1) if anchor and anchor in line), len(lines))
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes("".join([*lines[:at], change["append"], *lines[at:]]).encode())
    try:
        return findings(root)
    finally:
        file.unlink() if saved is None else file.write_bytes(saved)


def replay(root: Path, count: int, tally: Counter[str]) -> None:
    """Each commit is staged on its parent, while the work tree keeps the records."""
    log = run_git(root, "log", "--no-merges", f"-{count}", "--format=%H %P").decode()
    for commit, *parents in map(str.split, log.splitlines()):
        if not parents:
            continue
        run_git(root, "update-ref", "--no-deref", "HEAD", parents[0])
        run_git(root, "read-tree", commit)
        try:
            found = findings(root, staged=True)
        except AdrlError as error:
            print(f"  {commit[:9]} could not be checked: {error}")
            continue
        tally.update(commits=1, alarms=bool(found))
        for each in found:
            print(f"  {commit[:9]} {each['file']}: {each['message']}\n      {each['quote'][:150]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path)
    parser.add_argument("changes", type=Path)
    parser.add_argument("--commits", type=int, default=100)
    given = parser.parse_args()
    changes: list[Change] = list(map(json.loads, given.changes.read_text("utf-8").splitlines()))
    tally: Counter[str] = Counter()
    for repo in dict.fromkeys(change["repo"] for change in changes):
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["ADRL_CACHE_DIR"] = f"{scratch}/cache"
            source, root = given.clones.resolve() / repo.replace("/", "__"), Path(scratch, repo)
            run_git(Path(scratch), "clone", "-q", "--shared", "-n", str(source), str(root))
            run_git(root, "read-tree", "HEAD")
            # Copied, since a clone that lacks some large blobs cannot be checked out.
            ignored = shutil.ignore_patterns(".git")
            shutil.copytree(source, root, symlinks=True, ignore=ignored, dirs_exist_ok=True)
            print(repo)
            for change in (each for each in changes if each["repo"] == repo):
                found = with_change(root, change)
                is_caught = any(each["location"] == change["adr"] for each in found)
                kind = "named" if change["kind"] in ("dependency", "import") else "other"
                if change["violates"]:
                    tally.update({kind: 1, f"{kind} caught": is_caught})
                else:
                    tally.update(twins=1, twin_alarms=bool(found))
                if found or (change["violates"] and kind == "named"):
                    print(f"  {change['id']}: {[each['message'] for each in found] or 'missed'}")
            replay(root, given.commits, tally)
    print(
        f"dependency and import violations caught: {tally['named caught']} of {tally['named']}\n"
        f"other violations caught: {tally['other caught']} of {tally['other']}\n"
        f"alarms on twins: {tally['twin_alarms']} of {tally['twins']}\n"
        f"alarms on commits: {tally['alarms']} of {tally['commits']}"
    )


if __name__ == "__main__":
    main()
