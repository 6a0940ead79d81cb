"""What `adrl enforce` and the edit hook cost, in a small project and a large one.

    python -m benchmarks.enforce_speed [--files 200 20000] [--peers BIN] [--sarif-schema FILE]
        [--all CLONE]

BIN is a folder with the `adr-drift` and `mneme` programs (pip install adr-drift mneme-hq). Each
has one rule, against `requests`, and checks ten changed files of 200 lines; one breaks it.
adrl also has 100 records, and a second file brings back what one of them replaced. Times are CPU
times of whole processes, as multiples of `python -c pass`.
"""

import argparse
import compileall
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Final

from benchmarks import folders
from benchmarks.governs_speed import ADRL, commit

_RUNS: Final = 9
_CHANGED: Final = 10
_FUNCTION: Final = "def step{n}(rows):\n    a = [r for r in rows if r > {n}]\n    return a\n\n\n"
_CODE: Final = "import json\nimport os\n\n" + "".join(_FUNCTION.format(n=n) for n in range(40))


def run(root: Path, command: Sequence[object], stdin: str = "") -> tuple[float, str]:
    """The CPU seconds of a process and its children, and what it printed."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    words = list(map(str, command))
    done = subprocess.run(words, cwd=root, input=stdin, capture_output=True, text=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, done.stdout


def build(root: Path, count: int) -> list[Path]:
    """Gives the changed files."""
    files = [root / f"src/area{number % 50}/part{number}.py" for number in range(count)]
    for number, file in enumerate(files):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"# {number}\n{_CODE}")
    folders.build(root / "docs/adr", 100)
    run(root, ["git", "init", "-q"])
    run(root, [ADRL, "new", "Replace Peewee with SQLAlchemy", "--decision", "We drop Peewee."])
    run(root, [ADRL, "accept", 101])
    run(root, [ADRL, "rule", "add", 101, "--forbid-dependency", "requests"])
    (root / "arch.yaml").write_text('layers: []\nrules:\n  - "forbid-import: * -> requests"\n')
    commit(root)
    for file, line in zip(
        files, ["import requests", "import peewee", *["import re"] * 8], strict=False
    ):
        file.write_text(f"{line}\n{file.read_text()}")
    # So that git does not take every file for one that may have changed.
    run(root, ["git", "status"])
    return files[:_CHANGED]


def measure(root: Path, changed: list[Path], peers: Path | None) -> None:
    def tell(name: str, commands: Sequence[Sequence[object]], sign: str, stdin: str = "") -> None:
        ratios = []
        for _ in range(_RUNS):
            bare = run(root, [sys.executable, "-c", "pass"])[0]
            costs = [run(root, command, stdin) for command in commands]
            ratios.append(sum(cost for cost, _ in costs) / bare)
            if sign not in costs[0][1]:
                raise SystemExit(f"{name} did not report `{sign}`: {costs[0][1][:300]}")
        print(f"  {name:44} {statistics.median(ratios):6.1f}x")

    tell("git status", [["git", "status"]], "part0")
    tell("adrl enforce", [[ADRL, "enforce"]], "1 error, 1 warning")
    tell("adrl enforce --json", [[ADRL, "enforce", "--json"]], "forbidden_dependency")
    for added, sign in (
        ("import re", ""),
        ("import requests", "forbids"),
        ("import peewee", "but"),
    ):
        edit = {
            "file_path": str(changed[5]),
            "old_string": "import os",
            "new_string": f"import os\n{added}",
        }
        event = {"hook_event_name": "PreToolUse", "tool_name": "Edit", "session_id": "s"}
        payload = json.dumps(event | {"cwd": str(root), "tool_input": edit})
        tell(f"edit hook, adding `{added}`", [[ADRL, "hook", "claude"]], sign, payload)
    if peers:
        # adr-drift compares commits.
        commit(root)
        tell("adr-drift drift", [[peers / "adr-drift", "drift", "--since", "HEAD~1"]], "requests")
        memory = ("--memory", ".mneme/project_memory.json")
        run(root, [peers / "mneme", "init"])
        rule = ("--id", "http", "--decision", "Use httpx", "--anti-pattern", "requests")
        run(root, [peers / "mneme", "add_decision", *memory, *rule])
        checks = [
            [peers / "mneme", "check", *memory, "--query", "httpx", "--input", f] for f in changed
        ]
        tell("mneme check, one file", checks[:1], "requests")
        tell("mneme check, ten files", checks, "requests")


def measure_whole(root: Path) -> None:
    run(root, [ADRL, "list"])
    seconds, printed = run(root, [ADRL, "enforce", "--all"])
    print(f"{root.name}: enforce --all took {seconds:.1f} s. {printed.splitlines()[-1]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, nargs="*", default=[200, 20_000])
    parser.add_argument("--peers", type=Path)
    parser.add_argument("--sarif-schema", type=Path)
    parser.add_argument("--all", type=Path, metavar="CLONE", help="Time `enforce --all` there.")
    given = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    compileall.compile_dir(Path(__file__).parents[1] / "lifecycle", quiet=1)
    if given.all:
        measure_whole(given.all.resolve())
    for count in given.files:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["ADRL_CACHE_DIR"] = f"{scratch}/cache"
            root = Path(scratch, "project")
            changed = build(root, count)
            print(f"{count:,} files")
            measure(root, changed, given.peers and given.peers.resolve())
            if given.sarif_schema:
                validator = Path(sys.executable).with_name("check-jsonschema")
                sarif = run(root, [ADRL, "enforce", "--format", "sarif"])[1]
                command = [validator, "--schemafile", given.sarif_schema.resolve(), "-"]
                print(f"  SARIF: {run(root, command, sarif)[1].strip()}")


if __name__ == "__main__":
    main()
