"""CPU time and peak memory of `adrl check`, as whole processes: python -m benchmarks.check_scale"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Final

from benchmarks.folders import build

SIZES: Final = (1_000, 10_000)
_GIT: Final = ("git", "-c", "user.name=bench", "-c", "user.email=bench@example.com")


def measure(root: Path, *arguments: str) -> str:
    environment = os.environ | {"ADRL_CACHE_DIR": str(root.parent / "cache")}
    command = [sys.executable, "-m", "lifecycle", *arguments]
    with subprocess.Popen(command, cwd=root, env=environment, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"adrl {' '.join(arguments)} failed")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return f"{usage.ru_utime + usage.ru_stime:.1f} s, {megabytes:.0f} MB"


def row(count: int) -> list[str]:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "project")
        build(root / "docs/decisions", count)
        for arguments in (("init", "-q"), ("add", "-A"), ("commit", "-qm", "Add records")):
            subprocess.run([*_GIT, "-c", "gc.auto=0", *arguments], cwd=root, check=True)
        runs = (("check",), ("check",), ("check", "--base", "HEAD"), ("renumber", "10"))
        return [f"{count:,}", *(measure(root, *arguments) for arguments in runs)]


def main() -> None:
    print("| Records | First `check` | `check` | `check --base` | `renumber` |")
    print("| --- " * 5 + "|")
    for count in SIZES:
        print(f"| {' | '.join(row(count))} |", flush=True)


if __name__ == "__main__":
    main()
