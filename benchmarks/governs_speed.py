"""What inference costs in a large project: python -m benchmarks.governs_speed [--files 20000]

The files are 6 KB cuts of Python's standard library, and the 100 records are made of its
docstrings, so the two share words as real ones do. Times are CPU times of whole processes.
"""

import argparse
import compileall
import json
import os
import random
import re
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path
from typing import Final, NamedTuple

ADRL: Final = str(Path(sys.executable).with_name("adrl"))
_GIT: Final = ("git", "-c", "user.name=bench", "-c", "user.email=b@example.com", "-c", "gc.auto=0")
_FILE_CHARS: Final = 6000
_RECORDS: Final = 100


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: float
    printed: str


def build(root: Path, count: int) -> None:
    chance = random.Random(count)
    library = Path(sysconfig.get_path("stdlib"))
    sources = sorted([*library.glob("*.py"), *library.glob("[a-r]*/*.py")])
    texts = [(file.stem, file.read_text("utf-8", "replace")) for file in sources]
    texts = [(name, text) for name, text in texts if len(text) > 3 * _FILE_CHARS]
    for number in range(count):
        name, text = texts[number % len(texts)]
        start = chance.randrange(len(text) - _FILE_CHARS)
        file = root / f"src/area{number % 40}/{name}/part{number}.py"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text[start : start + _FILE_CHARS], "utf-8")
    (root / "docs/adr").mkdir(parents=True)
    for number, (name, text) in enumerate(chance.sample(texts, _RECORDS), 1):
        prose = " ".join(" ".join(re.findall(r'(?s)"""(.*?)"""', text)).split())[:4000]
        record = f"# {number}. Use {name}\n\n## Status\n\nAccepted\n\n## Decision\n\n{prose}\n"
        (root / f"docs/adr/{number:04}-use-{name}.md").write_text(record, "utf-8")
    subprocess.run([*_GIT, "init", "-q"], cwd=root, check=True)
    commit(root)


def commit(root: Path) -> None:
    for words in (["add", "-A"], ["commit", "-qm", "Change"]):
        subprocess.run([*_GIT, *words], cwd=root, check=True)


def run(root: Path, *command: str, stdin: str = "") -> Cost:
    with tempfile.TemporaryFile("w+") as given, tempfile.TemporaryFile("w+") as printed:
        given.write(stdin)
        given.seek(0)
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=root, stdin=given, stdout=printed, stderr=printed)
        _, status, usage = os.wait4(process.pid, 0)
        wall, process.returncode = time.perf_counter() - start, status
        printed.seek(0)
        if status:
            raise SystemExit(f"{command} failed: {printed.read(600)}")
        megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        return Cost(usage.ru_utime + usage.ru_stime, wall, megabytes, printed.read())


def hook(root: Path, file: Path, session: str) -> Cost:
    event = {"hook_event_name": "PreToolUse", "tool_name": "Read", "session_id": session}
    payload = event | {"cwd": str(root), "tool_input": {"file_path": str(file)}}
    return run(root, ADRL, "hook", "claude", stdin=json.dumps(payload))


def measure(root: Path, cache: Path) -> None:
    def tell(name: str, cost: Cost) -> None:
        print(f"{name:42} {cost.cpu:6.2f} s  {cost.wall:6.2f} s wall  {cost.megabytes:4.0f} MB")

    files = sorted(root.glob("src/area1/*/*.py"))
    os.environ["ADRL_CACHE_DIR"] = str(cache / "command")
    run(root, ADRL, "list")
    tell("first index", run(root, ADRL, "context", str(files[0])))
    print(f"on disk: {sum(f.stat().st_size for f in cache.rglob('*.db')) / 2**20:.0f} MB")
    bare, hooks = [], []
    for number, file in enumerate(files[:: len(files) // 30 + 1]):
        file.write_text(file.read_text("utf-8") + "\n# Edited.\n", "utf-8")
        bare.append(run(root, sys.executable, "-c", "pass").cpu)
        hooks.append(hook(root, file, f"s{number}"))
    ratios = [cost.cpu / statistics.median(bare) for cost in hooks]
    print(
        f"warm hook on a file just edited: {statistics.median(ratios):.1f}x bare Python, at most"
        f" {max(ratios):.1f}x; {sum(bool(c.printed) for c in hooks)} of {len(hooks)} gave records"
    )
    commit(root)
    tell(f"after a commit of {len(hooks)} files", run(root, ADRL, "context", str(files[0])))
    record = min(root.glob("docs/adr/*"))
    record.write_text(record.read_text("utf-8") + "\nEdited.\n", "utf-8")
    tell("after a record is edited", run(root, ADRL, "context", str(files[0])))
    tell("adrl code", run(root, ADRL, "code", "7"))
    os.environ["ADRL_CACHE_DIR"] = str(cache / "hook")
    run(root, ADRL, "list")
    tell("hook with no index", hook(root, files[0], "cold"))
    tell("hook while the index is made", hook(root, files[1], "cold"))
    while any(cache.rglob("indexing")):
        time.sleep(0.5)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=20_000)
    count = parser.parse_args().files
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    compileall.compile_dir(Path(__file__).parents[1] / "lifecycle", quiet=1)
    with tempfile.TemporaryDirectory() as scratch:
        build(Path(scratch, "project"), count)
        measure(Path(scratch, "project"), Path(scratch, "cache"))


if __name__ == "__main__":
    main()
