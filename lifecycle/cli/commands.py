"""How a command is declared. `@command` adds the shared flags and passes an `App` first."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable
from contextlib import closing
from functools import cached_property, partial, wraps
from typing import TYPE_CHECKING, Any, Final

import click

from lifecycle.cli import output
from lifecycle.core.errors import MAX_BYTES, AdrlError, BadInput
from lifecycle.project.files import decode, read_text, too_large
from lifecycle.project.workspace import Workspace
from lifecycle.records.catalog import Catalog

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

    from lifecycle.records.session import Outcome, WriteOptions


Decorator = Callable[[Callable[..., Any]], Any]

_SHARED: Final[tuple[str, ...]] = ("as_json", "folder", "actor", "key", "dry_run")

# The names that `show --json` and the library use, where a flag's differs.
_ALIASES: Final = {
    "alternatives": "alternative",
    "alternatives_considered": "alternative",
    "source_task_id": "task",
    "source_feature_id": "feature",
    "task_id": "task",
    "feature_id": "feature",
}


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

    def emit_change(self, value: object, lines: list[str]) -> None:
        """The same for a command that writes, which says so if it was a dry run."""
        notice = ["This was a dry run: nothing was written."] if self.dry_run else []
        self.emit(value, "\n".join(lines + notice))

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
        self.emit_change(outcome.as_json(), lines)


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


class ListingGroup(click.Group):
    """With no subcommand it runs `list`, so that `adrl GROUP --json` works."""

    def default_command(self, args: list[str]) -> str:
        return "list"

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        is_bare = not args or (args[0].startswith("-") and args[0] not in ctx.help_option_names)
        if is_bare and not ctx.resilient_parsing:
            args = [self.default_command(args), *args]
        return super().parse_args(ctx, args)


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


def trust_option(function: Callable[..., Any]) -> Any:
    """Adds --trust, and passes `approve`, which without that flag asks if there is a terminal."""

    def approver(ctx: click.Context, param: click.Parameter, is_given: bool) -> object:
        def ask(question: str) -> bool:
            is_watched = sys.stdin.isatty() and sys.stderr.isatty()
            return is_watched and click.confirm(f"{output.inert(question)}Trust it?", err=True)

        return (lambda question: True) if is_given else ask

    text = "Let the repository's commands run, now and until they change."
    return click.option("--trust", "approve", is_flag=True, callback=approver, help=text)(function)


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


def source_name(source: str) -> str:
    return "Standard input" if source == "-" else source


def read_source(source: str) -> str:
    if source != "-":
        return read_text(source)
    data = sys.stdin.buffer.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise too_large(source_name(source))
    return decode(data, source_name(source)).text


def load_payload(source: str) -> dict[str, Any]:
    text = read_source(source)
    try:
        values = json.loads(text, object_pairs_hook=_without_repeats)
    except KeyError as repeated:
        raise _repeated_key(text, source_name(source), repeated.args[0]) from None
    except (ValueError, RecursionError):
        from lifecycle.formats.yaml import load_yaml

        values = load_yaml(text, source_name(source))
    if not isinstance(values, dict):
        raise BadInput(
            "bad_input",
            f"{source_name(source)} does not hold an object of names and values.",
            'Give JSON such as {"reason": "..."}, or the same in YAML.',
        )
    return values


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    values: dict[str, object] = {}
    for key, value in pairs:
        if key in values:
            raise KeyError(key)
        values[key] = value
    return values


def _repeated_key(text: str, source: str, key: str) -> BadInput:
    """`json` does not tell the line, but nearly all JSON is also YAML, whose reader does."""
    from lifecycle.formats.yaml import RepeatedKey, load_yaml

    try:
        load_yaml(text.replace("\t", " "), source)
    except BadInput as error:
        if isinstance(error, RepeatedKey):
            return error
    return BadInput("bad_input", f"{source} repeats the key `{key[:80]}`.", "Give it once.")


def as_defaults(values: dict[str, Any], command: click.Command, source: str) -> dict[str, Any]:
    """The values by parameter name. Flags on the command line win over them."""
    params: dict[str, click.Parameter] = {}
    for param in command.params:
        if param.expose_value and param.name not in ("as_json", "folder"):
            names = (str(param.name), *(flag.lstrip("-").replace("-", "_") for flag in param.opts))
            params |= dict.fromkeys(names, param)
    defaults = {}
    for key, value in values.items():
        name = key.replace("-", "_")
        found = params.get(name) or params.get(_ALIASES.get(name, ""))
        if found is None:
            fields = ", ".join(dict.fromkeys(str(param.name) for param in params.values()))
            message = f"{source_name(source)}: `{key}` is not a field of `{command.name}`."
            raise BadInput("bad_input", message, f"Its fields are: {fields}.")
        if value is not None and found.name in defaults:
            message = f"{source_name(source)}: `{key}` gives `{found.name}` a second time."
            raise BadInput("bad_input", message, "Give it under one name.")
        if value is not None:
            defaults[str(found.name)] = _shaped(value, found, f"{source_name(source)}: `{key}`")
    return defaults


def _shaped(value: Any, param: click.Parameter, where: str) -> Any:
    takes_many = param.multiple or param.nargs < 0
    items = value if takes_many and isinstance(value, list) else [value]
    is_flag = getattr(param, "is_flag", False)
    for item in items:
        if not isinstance(item, str | int | float) or (isinstance(item, bool) and not is_flag):
            wanted = "a list of text" if takes_many else "true or false" if is_flag else "text"
            raise BadInput("bad_input", f"{where} must be {wanted}.", "Correct it and retry.")
    texts = [item if is_flag else str(item) for item in items]
    return texts if takes_many else texts[0]
