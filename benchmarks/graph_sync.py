"""Whole `adrl graph` commands on the embedded graph: a first sync, then one changed record.

python -m benchmarks.graph_sync [COUNT]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.folders import build


def timed(label: str, root: str, *arguments: str) -> None:
    start, before = time.perf_counter(), os.times()
    command = [sys.executable, "-m", "lifecycle", *arguments]
    done = subprocess.run(command, cwd=root, check=True, stdout=subprocess.PIPE, text=True)
    cpu = sum(os.times()[2:4]) - sum(before[2:4])
    said = done.stdout.partition("\n")[0]
    print(f"{label:20} {time.perf_counter() - start:6.1f} s  {cpu:6.1f} s of adrl's CPU  {said}")


def main(count: int) -> None:
    with tempfile.TemporaryDirectory() as root:
        os.environ.update(ADRL_CACHE_DIR=f"{root}/cache", ADRL_GRAPH_URL="embedded")
        records = build(Path(root, "docs/decisions"), count)
        timed("read the folder", root, "index")
        timed(f"sync {count:,}", root, "graph", "sync")
        timed("sync, no change", root, "graph", "sync")
        file = records[0].file
        file.write_text(file.read_text().replace("because", "because of an audit, and"))
        timed("sync, one changed", root, "graph", "sync")
        timed("search", root, "graph", "search", "Kafka for billing")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
