"""What search and context cost on top of the catalog's scan, in a folder of made-up records.

python -m benchmarks.search_speed [COUNT]
"""

import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.folders import build
from lifecycle.context.summary import context_for
from lifecycle.enforce.objections import rejected_like
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog
from lifecycle.search.query import search

CALLS: dict[str, Callable[[Catalog], object]] = {
    "search": lambda catalog: search(catalog, "why did we choose Kafka for billing retries?"),
    "search --status": lambda catalog: search(catalog, "Kafka retries", statuses=["accepted"]),
    "search --as-of": lambda catalog: search(catalog, "Kafka retries", as_of="2019-01-01"),
    "search, a paragraph": lambda catalog: search(
        catalog, catalog.text(min(catalog.listing.paths))
    ),
    "context": lambda catalog: context_for(catalog, ["src/orders/m1/store.py"], budget=4000),
    "dead-end warning": lambda catalog: rejected_like(catalog, "Use Kafka for billing retries"),
}


def cpu_ms(call: Callable[[Catalog], object], catalog: Catalog) -> float:
    start = time.process_time()
    call(catalog)
    return (time.process_time() - start) * 1000


def main(count: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["ADRL_CACHE_DIR"] = f"{scratch}/cache"
        build(Path(scratch, "docs/decisions"), count)
        with Catalog(Workspace.open(scratch)) as catalog:
            print(f"{count:,} records, CPU ms: first call, median of the next 7")
            for name, call in {"catalog": Catalog.refresh, **CALLS}.items():
                first, *warm = (cpu_ms(call, catalog) for _ in range(8))
                print(f"{name:20} {first:8.0f} {statistics.median(warm):6.0f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10_000)
