"""Input from a file or standard input, within the size limit."""

import json
import sys
from typing import Any, Final

import click

from lifecycle.core.errors import MAX_BYTES, BadInput
from lifecycle.project.files import decode, read_text, too_large

# The names that `show --json` and the library use, where a flag's differs.
_ALIASES: Final = {
    "alternatives": "alternative",
    "alternatives_considered": "alternative",
    "source_task_id": "task",
    "source_feature_id": "feature",
    "task_id": "task",
    "feature_id": "feature",
}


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
