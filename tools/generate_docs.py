"""Writes the parts of the manual that come from the code: python -m tools.generate_docs"""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Final

import click

from lifecycle.cli.root import SECTIONS, root
from lifecycle.site.diagrams import machine_diagram

DOCS: Final = Path(__file__).resolve().parents[1] / "docs"

_BLOCK: Final = re.compile(r"(<!-- generated: ([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)
_SHARED: Final = {"as_json", "folder", "help"}
_SHARED_BY_WRITES: Final = {"actor", "key", "dry_run", "input"}


def _commands(group: click.Group, parent: click.Context, name: str) -> Iterator[click.Context]:
    """The named command of a group, or each command below it if it is a group too."""
    if command := group.get_command(parent, name):
        context = click.Context(command, parent, name)
        if isinstance(command, click.Group):
            for child in command.list_commands(context):
                yield from _commands(command, context, child)
        else:
            yield context


def _line_of(context: click.Context) -> str:
    """A command's usage, its first sentence and its flags' names. `--help` has the rest."""
    command = context.command
    usage = " ".join(
        [*context.command_path.split()[1:], *command.collect_usage_pieces(context)[1:]]
    )
    is_write = {"dry_run", "key"} <= {param.name for param in command.params}
    shared = _SHARED | _SHARED_BY_WRITES if is_write else _SHARED
    flags = [
        f"`{'/'.join([*param.opts, *param.secondary_opts])}`"
        for param in command.params
        if isinstance(param, click.Option) and not param.hidden and param.name not in shared
    ]
    summary = command.get_short_help_str(limit=200)
    return " ".join([f"- **`{usage}`**{' (write)' if is_write else ''}:", summary, *flags])


def command_reference() -> str:
    top = click.Context(root, info_name="adrl")
    sections = []
    for heading, names in SECTIONS.items():
        lines = [_line_of(context) for name in names for context in _commands(root, top, name)]
        sections.append("\n".join([f"## {heading}", "", *lines]))
    return "\n\n".join(sections)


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
