"""The YAML in which epics and the debt register are kept."""

from typing import TYPE_CHECKING, Any, Final

import yaml

from lifecycle.core.epic.model import FORMAT_VERSION
from lifecycle.core.errors import BadInput
from lifecycle.core.validation import Model, validated
from lifecycle.text.encoding import decode
from lifecycle.text.safe_yaml import load_yaml

_HEADER: Final = "# Change this with `adrl epic`, which rewrites the file and keeps no comments.\n"
# Written even at their defaults, for whoever reads the file without adrl.
_ALWAYS: Final = ("state", "lane", "order")

if TYPE_CHECKING:
    _SafeDumper = yaml.SafeDumper
else:
    _SafeDumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)


class _Dumper(_SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        # Outside double quotes, YAML takes U+0085 and U+2028 for line ends and folds them.
        needs_escapes = not text.replace("\n", "").isprintable()
        style = '"' if needs_escapes else "|" if "\n" in text else None
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _Dumper.represent_text)


def parse(model: type[Model], data: bytes, source: str) -> Model:
    values = load_yaml(decode(data, source).text, source)
    version = str(values.pop("version", "")) if isinstance(values, dict) else ""
    if not version.isdecimal() or len(version) > 9:
        raise BadInput(
            "bad_epic_file",
            f"{source} has no format `version`, so it is not a file of `adrl epic`.",
            "Restore it from git, move it away, or set `folder` under [epics] in .adrl.toml.",
        )
    if int(version) > FORMAT_VERSION:
        raise BadInput(
            "newer_format",
            f"{source} has version {version}; this adrl reads up to {FORMAT_VERSION}.",
            "Upgrade adr-lifecycle.",
        )
    try:
        return validated(model, values, source, "bad_epic_file")
    except BadInput as error:
        error.hint = "Correct the file, or restore it from git."
        raise


def render(stored: Model, previous: bytes | None, source: str) -> bytes:
    """With the line ends of the previous file."""
    full = stored.model_dump(mode="json")
    brief = stored.model_dump(mode="json", exclude_defaults=True)
    kept = {name: brief.get(name, full[name]) for name in full if name in brief or name in _ALWAYS}
    values = {"version": FORMAT_VERSION} | kept
    text = _HEADER + yaml.dump(
        values, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100
    )
    # A file past the reader's limits must be refused now, not on every later command.
    load_yaml(text, source)
    newline = decode(previous, source).newline if previous else "\n"
    return text.replace("\n", newline).encode()
