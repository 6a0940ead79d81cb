"""The entry point. Hooks run on every agent action, so they are served before click loads."""

import gc
import sys

from lifecycle.cli.pattern_cache import PatternCache


def program() -> int:
    """`main` for a process that is adrl's alone, and so may be tuned for a short life."""
    # Start-up makes objects that all stay; collecting among them is a tenth of a write's time.
    gc.set_threshold(200_000)
    patterns = PatternCache()
    patterns.install()
    try:
        return main()
    finally:
        patterns.save()
        gc.freeze()


def main(argv: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if argv is None else argv
    if arguments[:1] == ["hook"] and not {"--help", "-h"} & set(arguments):
        from lifecycle.cli.hook_entry import run_hook

        return run_hook(arguments[1:])

    from lifecycle.cli.boundary import run

    return run(arguments)
