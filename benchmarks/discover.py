"""Measure `adrl discover`: how many recorded decisions it finds, and what a long history costs.

    python -m benchmarks.discover recall ../shared/corpus/code CLONES
    python -m benchmarks.discover speed [--commits 10000]

CLONES holds a clone of each repository in `repos.json`, named OWNER__NAME. They are left unchanged.
The exit status is 1 if a target is missed.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Final, NamedTuple

LEAST_RECALL: Final = 0.6
MOST_SECONDS: Final = 20
MOST_MEGABYTES: Final = 300


class Run(NamedTuple):
    found: list[dict[str, Any]]
    #: User and system time, git's included.
    seconds: float
    #: Of the largest process.
    megabytes: float


def git(folder: Path, *arguments: str, stdin: bytes = b"") -> None:
    subprocess.run(["git", *arguments], cwd=folder, input=stdin, check=True, capture_output=True)


def discover(root: Path) -> Run:
    own = {"ADRL_CACHE_DIR": str(root.parent / "cache"), "PYTHONDONTWRITEBYTECODE": ""}
    command = [sys.executable, "-m", "lifecycle", "discover", "--json"]
    with subprocess.Popen(
        command, cwd=root, env=os.environ | own, stdout=subprocess.PIPE
    ) as process:
        assert process.stdout
        found = json.load(process.stdout)
        usage = os.wait4(process.pid, 0)[2]
    return Run(found, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def recall(labels: Path, clones: Path, scratch: Path) -> bool:
    """A row is found if a candidate's `chosen` or `replaced` has one of its names, exactly."""
    rows = [json.loads(line) for line in (labels / "discoverable.jsonl").read_text().splitlines()]
    rows = [row for row in rows if row["in_force"] and not row["weak"]]
    hits = 0
    for repo in json.loads((labels / "repos.json").read_text()):
        if not (own := [row for row in rows if row["repo"] == repo["repo"]]):
            continue
        root = scratch / repo["repo"].replace("/", "__")
        git(scratch, "clone", "--shared", "--no-checkout", str(clones.resolve() / root.name))
        git(root, "checkout", repo["commit"])
        for folder in repo["adr_folders"]:
            shutil.rmtree(root / folder)
        found = discover(root).found
        names = {name.lower() for each in found for name in (*each["chosen"], *each["replaced"])}
        for row in own:
            is_found = any(name.lower() in names for name in (*row["chosen"], *row["replaced"]))
            hits += is_found
            print("found " if is_found else "missed", repo["repo"], Path(row["adr"]).stem)
    print(f"{hits} of {len(rows)} ({hits / len(rows):.0%}); the target is {LEAST_RECALL:.0%}")
    return hits >= LEAST_RECALL * len(rows)


def history(start: int, end: int) -> Iterator[str]:
    """For `git fast-import`. Each commit changes 3 of 2,000 files; every fifth, a manifest."""
    for number in range(start, end):
        chance, moment = random.Random(number), 10**9 + number * 30_000
        files = {
            f"src/part{n % 50}/file{n}.ts": f"import a from 'library-{n % 97}';\n// {number}\n"
            for n in chance.sample(range(2000), 3)
        }
        message = f"Change part {number % 50}\n\nIt was too slow, so we do less."
        if number % 5 == 0:
            first = number // 100
            used = {f"library-{n}": f"^1.{number}.0" for n in range(first, first + 80)}
            files["package.json"] = json.dumps({"dependencies": used}, indent=2)
            message = f"Replace library-{first - 1} with library-{first + 79}\n\nIt is faster."
        yield f"commit refs/heads/main\ncommitter A <a@example.com> {moment} +0000\n"
        yield f"data {len(message)}\n{message}\n"
        yield "from refs/heads/main^0\n" if number == start > 0 else ""
        for path, text in files.items():
            yield f"M 100644 inline {path}\ndata {len(text)}\n{text}\n"


def speed(commits: int, scratch: Path) -> bool:
    runs = {}
    for size in (commits // 2, commits, commits * 2):
        root = scratch / str(size) / "project"
        root.mkdir(parents=True)
        git(root, "init", "--initial-branch=main")
        for label, start, end in (("first run", 0, size), ("10 more", size, size + 10)):
            git(root, "fast-import", stdin="".join(history(start, end)).encode())
            git(root, "reset", "--hard")
            run = runs[size, label] = discover(root)
            print(
                f"{size:>7,} commits, {label:<9} {run.seconds:5.1f} s CPU {run.megabytes:4.0f} MB"
            )
    measured = runs[commits, "first run"]
    return measured.seconds < MOST_SECONDS and measured.megabytes < MOST_MEGABYTES


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    modes = parser.add_subparsers(dest="mode", required=True)
    labelled = modes.add_parser("recall")
    labelled.add_argument("labels", type=Path)
    labelled.add_argument("clones", type=Path)
    modes.add_parser("speed").add_argument("--commits", type=int, default=10_000)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if given.mode == "recall":
            return int(not recall(given.labels, given.clones, Path(scratch)))
        return int(not speed(given.commits, Path(scratch)))


if __name__ == "__main__":
    sys.exit(main())
