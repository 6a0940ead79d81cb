"""Time whole runs of `adrl site`: python -m benchmarks.site_speed [RECORDS...]"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import folders


def timed_build(root: Path) -> str:
    """Wall and CPU seconds of one run, which has a cache of its own under `root`."""
    command = [sys.executable, "-m", "lifecycle", "site", "public", "--dir", "decisions"]
    environment = os.environ | {"ADRL_CACHE_DIR": str(root / "cache")}
    cpu, wall = sum(os.times()[2:4]), time.perf_counter()
    subprocess.run(command, cwd=root, env=environment, check=True, stdout=subprocess.DEVNULL)
    return f"{time.perf_counter() - wall:.1f} s ({sum(os.times()[2:4]) - cpu:.1f} s CPU)"


def main(counts: list[int]) -> None:
    print("| Records | First build, with no index | Again | Size |\n| --- | --- | --- | --- |")
    for count in counts:
        with tempfile.TemporaryDirectory() as scratch:
            root = Path(scratch)
            folders.build(root / "decisions", count)
            first, again = timed_build(root), timed_build(root)
            size = sum(file.stat().st_size for file in (root / "public").rglob("*"))
            print(f"| {count:,} | {first} | {again} | {size / 1e6:.1f} MB |")


if __name__ == "__main__":
    main([int(count) for count in sys.argv[1:]] or [100, 1000])
