"""The entry point. Hooks run on every agent action, so they are served before click loads."""

import sys


def main(argv: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if argv is None else argv
    if arguments[:1] == ["hook"] and not {"--help", "-h"} & set(arguments):
        from lifecycle.cli.hook_entry import run_hook

        return run_hook(arguments[1:])

    from lifecycle.cli.boundary import run

    return run(arguments)
