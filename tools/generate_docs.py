"""Writes the parts of the manual that come from the code: python -m tools.generate_docs"""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Final

import click

from lifecycle.cli.root import root
from lifecycle.site.diagrams import machine_diagram

DOCS: Final = Path(__file__).resolve().parents[1] / "docs"

_BLOCK: Final = re.compile(r"(<!-- generated: ([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)
_SHARED: Final = {"as_json", "folder", "actor", "key", "dry_run", "input", "help"}


def _commands(group: click.Group, parent: click.Context) -> Iterator[click.Context]:
    for name in group.list_commands(parent):
        if command := group.get_command(parent, name):
            context = click.Context(command, parent, name)
            yield from (
                _commands(command, context) if isinstance(command, click.Group) else [context]
            )


def _reference_of(context: click.Context) -> str:
    command = context.command
    summary = " ".join((command.help or "").split("\n\n")[0].split())
    usage = " ".join([context.command_path, *command.collect_usage_pieces(context)[1:]])
    names = {param.name for param in command.params}
    is_write = "dry_run" in names and "key" in names
    own = (
        p
        for p in command.params
        if p.name not in (_SHARED if is_write else _SHARED - {"actor", "dry_run"})
    )
    rows = [
        row
        for param in own
        if isinstance(param, click.Option) and (row := param.get_help_record(context))
    ]
    lines = [f"### `{usage}`", "", summary + (" A write." if is_write else ""), ""]
    lines += [f"- `{flag}`: {' '.join(text.split())}".rstrip(": ") for flag, text in rows]
    return "\n".join(lines).rstrip()


def command_reference() -> str:
    return "\n\n".join(map(_reference_of, _commands(root, click.Context(root, info_name="adrl"))))


def _mermaid(name: str, *hidden: str) -> Callable[[], str]:
    return lambda: f"```mermaid\n{machine_diagram(name, hide=hidden).strip()}\n```"


_SOURCES: Final[dict[str, Callable[[], str]]] = {
    "commands": command_reference,
    "adr-machine": _mermaid("adr", "undo", "unknown"),
    "epic-machine": _mermaid("epic", "block", "defer", "cancel", "resume"),
}


def regenerated(page: str) -> str:
    return _BLOCK.sub(lambda block: f"{block[1]}{_SOURCES[block[2]]()}\n{block[3]}", page)


def main() -> None:
    for file in DOCS.glob("*.md"):
        page = file.read_text("utf-8")
        if (fresh := regenerated(page)) != page:
            file.write_text(fresh, "utf-8")


if __name__ == "__main__":
    main()
