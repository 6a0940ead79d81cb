"""The entry point. Hooks run on every agent action, so they are served before click loads."""

import gc
import sys


def program() -> int:
    """`main` for a process that is adrl's alone, and so may be tuned for a short life."""
    # Start-up makes objects that all stay; collecting among them is a tenth of a write's time.
    gc.set_threshold(200_000)
    try:
        return main()
    finally:
        gc.freeze()


def main(argv: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if argv is None else argv
    if arguments[:1] == ["hook"] and not {"--help", "-h"} & set(arguments):
        from lifecycle.hooks.entry import run_hook

        return run_hook(arguments[1:])

    from lifecycle.cli.root import run

    return run(arguments)
