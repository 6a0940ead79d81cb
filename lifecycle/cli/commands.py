"""How a command is declared. `@command` adds the shared flags and passes an `App` first."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import closing
from functools import cached_property, partial, wraps
from typing import TYPE_CHECKING, Any, Final

import click

from lifecycle.cli import output
from lifecycle.core.errors import AdrlError, BadInput
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

    from lifecycle.records.session import Outcome, WriteOptions


Decorator = Callable[[Callable[..., Any]], Any]

_SHARED: Final[tuple[str, ...]] = ("as_json", "folder", "actor", "key", "dry_run")


class App:
    def __init__(self, flags: dict[str, Any], payload: Any = None) -> None:
        self.json: bool = flags["as_json"]
        self.folder: str | None = flags["folder"]
        self.dry_run: bool = flags.get("dry_run", False)
        #: To pass on to any write: `accept_adr(app.workspace, id, **app.options)`.
        self.options: WriteOptions = {
            "actor": flags.get("actor"),
            "key": flags.get("key"),
            "dry_run": self.dry_run,
        }
        #: What `--input` held, or None.
        self.payload = payload

    @property
    def _is_log(self) -> bool:
        """Whether --dir names a one-file decision log."""
        return (self.folder or "").lower().endswith(".md") and os.path.isfile(self.folder or "")

    @cached_property
    def workspace(self) -> Workspace:
        if self._is_log:
            from lifecycle.records.listing import workspace_of_log

            workspace = workspace_of_log(str(self.folder))
        else:
            workspace = Workspace.open(folder=self.folder)
        workspace.warn, workspace.progress = output.warn, output.show_progress
        workspace.after_write = partial(_sync_graph, workspace)
        return workspace

    @cached_property
    def catalog(self) -> Catalog:
        if self.folder and not self._is_log and not self.workspace.folder.is_dir():
            raise BadInput("bad_folder", f"{self.folder} does not exist.", "Check --dir.")
        return Catalog(self.workspace)

    @cached_property
    def own_catalog(self) -> Catalog:
        """Without the user's shared folders, for what is checked or published."""
        own = self.catalog.workspace.own()
        return self.catalog if own is self.workspace else Catalog(own)

    def close(self) -> None:
        for name in vars(self).keys() & {"catalog", "own_catalog"}:
            getattr(self, name).close()

    def emit(self, value: object, text: str) -> None:
        """The result: `value` under --json, else `text`."""
        if self.json:
            output.print_json(value)
        elif text:
            output.say(text)

    def report(self, outcome: Outcome, text: str) -> None:
        """A write's result. `text` says what it did, if it did anything."""
        for warning in outcome.warnings:
            output.warn(warning)
        record = outcome.record
        lines = [text if outcome.changed else f"Nothing to do: {record.id} is {record.status}."]
        for other in outcome.others:
            moved = other.history[-1].from_ is not other.status
            lines.append(
                f"{other.id} is now {other.status}."
                if moved
                else f"{other.id} was updated to match."
            )
        if self.dry_run:
            lines.append("This was a dry run: nothing was written.")
        self.emit(outcome.as_json(), "\n".join(lines))


def _sync_graph(workspace: Workspace) -> None:
    from lifecycle.graph.link import GraphLink

    GraphLink(workspace).on_write()


class Command(click.Command):
    """Lets a repeatable option take several values at once, as in `--from *.md`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, self._spread(args))

    def _spread(self, args: list[str]) -> list[str]:
        options = {
            name: param
            for param in self.params
            if isinstance(param, click.Option) and not param.is_flag
            for name in param.opts
        }
        arguments = [param for param in self.params if isinstance(param, click.Argument)]
        if any(argument.nargs < 0 for argument in arguments) or "--" in args:
            return args
        followers: list[tuple[int, str]] = []
        loose, repeatable, expects_value = 0, "", False
        for position, token in enumerate(args):
            if expects_value:
                expects_value = False
            elif token.startswith("-") and token != "-":
                option = options.get(token.partition("=")[0])
                expects_value = token in options
                repeatable = option.opts[0] if option and option.multiple else ""
            else:
                loose += 1
                followers += [(position, repeatable)] if repeatable else []
        # The command's own arguments are served first, from the end: `--tag a b TITLE`.
        surplus = dict(followers[: max(loose - len(arguments), 0)])
        return [f"{surplus[at]}={arg}" if at in surplus else arg for at, arg in enumerate(args)]


def command(
    name: str, *, group: click.Group | None = None, writes: bool = False, payload: bool = False
) -> Callable[[Callable[..., int | None]], click.Command]:
    """`writes` adds --actor, --key, --dry-run and --input. The function may return an exit status.

    --input fills in the command's own options, or with `payload` is left as `app.payload`.
    """

    def decorate(function: Callable[..., int | None]) -> click.Command:
        @wraps(function)
        def callback(**values: Any) -> int | None:
            flags = {flag: values.pop(flag) for flag in _SHARED if flag in values}
            with closing(App(flags, click.get_current_context().meta.get("payload"))) as app:
                return function(app, **values)

        made = click.command(name, cls=Command)(callback)
        made.params += _write_options(payload) if writes else []
        made.params += [
            click.Option(["--json", "as_json"], is_flag=True, help="Print JSON and nothing else."),
            click.Option(
                ["--dir", "folder"],
                type=click.Path(),
                metavar="FOLDER",
                help="The ADR folder, if not the one that is found.",
            ),
        ]
        if group:
            group.add_command(made)
        return made

    return decorate


def _write_options(is_payload: bool) -> list[click.Parameter]:
    def load(ctx: click.Context, param: click.Parameter, source: str | None) -> None:
        if source is not None and not ctx.resilient_parsing:
            from lifecycle.cli.inputs import as_defaults, load_payload

            ctx.meta["payload"] = load_payload(source)
            if not is_payload:
                ctx.default_map = as_defaults(ctx.meta["payload"], ctx.command, source)

    return [
        click.Option(
            ["--actor"], metavar="NAME", help="Who acts. Default: ADRL_ACTOR, or the git user."
        ),
        click.Option(["--key"], help="Makes a retry safe: a key seen before changes nothing."),
        click.Option(["--dry-run"], is_flag=True, help="Check and show the result; write nothing."),
        click.Option(
            ["--input"],
            metavar="FILE|-",
            is_eager=True,
            expose_value=False,
            callback=load,
            help="Take the values from JSON or YAML.",
        ),
    ]


def complete_id(ctx: click.Context, param: click.Parameter, typed: str) -> list[CompletionItem]:
    from click.shell_completion import CompletionItem

    try:
        with closing(App({"as_json": False, "folder": ctx.params.get("folder")})) as app:
            rows = app.catalog.summaries()
    except AdrlError:
        return []
    return [
        CompletionItem(row["id"], help=" ".join(row["title"].split()))
        for row in rows
        if row["id"].lower().startswith(typed.lower())
    ]


def record_argument(name: str = "id") -> Decorator:
    return click.argument(name, shell_complete=complete_id)
